export type { BudgetConfig, DrainPolicy, MaintenanceConfig, Profile } from "../domain/config.ts";
export { followConfig, type FollowOptions, loadConfig } from "./load.ts";
export { parseConfig, type ParsedConfig } from "./parse.ts";
