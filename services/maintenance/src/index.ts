export { maintenance } from "./service.ts";
export { SCHEMAS as maintenanceSchemas } from "./store/maintenance-store.ts";
