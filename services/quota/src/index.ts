export { quota } from "./service.ts";
export { SCHEMAS as quotaSchemas } from "./store/ledger-store.ts";
