export type { BudgetConfig, DrainPolicy, MaintenanceConfig, Profile } from "../domain/config.ts";
export { parseConfig, type ParsedConfig } from "./parse.ts";
