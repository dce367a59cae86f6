export { quota } from "./service.ts";
export { quotaSchemas } from "./store/schema.ts";
