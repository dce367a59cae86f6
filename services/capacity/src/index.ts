export { capacity } from "./service.ts";
export { capacitySchemas } from "./store/schema.ts";
