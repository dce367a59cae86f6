export type { FleetConfig, TypeConfig } from "../domain/config.ts";
export { stateWarning } from "./near-miss.ts";
export { parseConfig } from "./parse.ts";

// Boskos' objects hold the same values as its config, so an import reads them by the same rules.
export { countsOf, readNeeds } from "./needs.ts";
export { readCount, readLifespanMs, readResourceName, readWord, required } from "./values.ts";
