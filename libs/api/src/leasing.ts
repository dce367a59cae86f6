export * from "./generated/paddock/leasing/v1/claim.ts";
export * from "./generated/paddock/leasing/v1/event.ts";
export * from "./generated/paddock/leasing/v1/lease.ts";
export * from "./generated/paddock/leasing/v1/leasing_service.ts";
export * from "./generated/paddock/leasing/v1/resource.ts";
