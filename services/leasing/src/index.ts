export { parseConfig as parseLeasingConfig } from "./config/index.ts";
export { leasing } from "./service.ts";
export { leasingSchemas } from "./store/schema.ts";
export { BOSKOS_ROUTES } from "./boskos/route-table.ts";
