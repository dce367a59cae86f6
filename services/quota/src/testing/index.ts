export { quotaClient, refusal, serveQuota, type ServeOptions, untilReady } from "./harness.ts";
export { pod, type Tenant, tenant } from "./tenant.ts";
