export * from "./generated/paddock/quota/v1/event.ts";
export * from "./generated/paddock/quota/v1/quota.ts";
export * from "./generated/paddock/quota/v1/quota_service.ts";
