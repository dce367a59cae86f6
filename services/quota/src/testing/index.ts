export { quotaClient } from "./harness.ts";
export { pod, tenant } from "./tenant.ts";
