export { capacity } from "./service.ts";
export { SCHEMAS as capacitySchemas } from "./store/capacity-store.ts";
