export { parseConfig as parseLeasingConfig } from "./config/index.ts";
export { leasing } from "./service.ts";
