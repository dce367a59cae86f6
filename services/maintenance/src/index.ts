export { maintenance } from "./service.ts";
export { maintenanceSchemas } from "./store/schema.ts";
