export { create, move, set, unset } from "./changes.ts";
export { check } from "./check.ts";
export { denials, describe, tree } from "./reports.ts";
