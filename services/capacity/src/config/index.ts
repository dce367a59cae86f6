export type { Definitions } from "../domain/catalog.ts";
export { parseConfig } from "./parse.ts";
