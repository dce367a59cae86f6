export { graphServer } from "./graph-server.ts";
export { leasingServer } from "./leasing-server.ts";
export { testClient } from "./server.ts";
export { maintenanceServer } from "./maintenance-server.ts";
