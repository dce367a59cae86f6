export { graph } from "./service.ts";
export { SCHEMAS as graphSchemas } from "./store/run-store.ts";
