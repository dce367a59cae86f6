export { diff, show } from "./plans.ts";
export { get, list } from "./reports.ts";
export { apply, cancel, deleteSet } from "./runs.ts";
