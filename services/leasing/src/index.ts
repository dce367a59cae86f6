export { parseConfig as parseLeasingConfig } from "./config/index.ts";
export { leasing } from "./service.ts";
export { SCHEMAS as leasingSchemas } from "./store/fleet-store.ts";
export { BOSKOS_ROUTES } from "./boskos/route-table.ts";
