export { Duration } from "./generated/google/protobuf/duration.ts";
export * from "./generated/paddock/common/v1/blocker.ts";
export * from "./generated/paddock/common/v1/caller.ts";
export * from "./generated/paddock/common/v1/event.ts";
export * from "./generated/paddock/common/v1/permission.ts";
export { durationFromMs, durationToMs } from "./duration.ts";
