export { parseConfig as parseLeasingConfig } from "./config/index.ts";
export { leasing } from "./service.ts";
export { SCHEMAS as leasingSchemas } from "./store/fleet-store.ts";
