export { graph } from "./service.ts";
export { graphSchemas } from "./store/schema.ts";
