export { connect, type Paddock } from "./connect.ts";
export { type ErrorCode, PaddockError } from "./error.ts";
export type { GraphClient } from "./graph/client.ts";
export { RunError } from "./graph/run-error.ts";
export type { FollowOptions, RunResult, SetRequest } from "./graph/types.ts";
export type { LeasingClient } from "./leasing/client.ts";
export type { AcquireOptions, HeldLease, LeaseRequest, WithLeaseOptions } from "./leasing/types.ts";
export type { CallOptions, ConnectOptions } from "./options.ts";
export { pages } from "./pages.ts";
export { subscribe } from "./subscribe.ts";

export type { Blocker, Caller, Duration, EventMetadata } from "@paddock/api/common";
export type {
  Change,
  Failure,
  GraphEvent,
  Manifest,
  ObjectRef,
  ObjectSet,
  Outcome,
  Progress,
  Run,
  RunOptions,
  RunState,
  SetObject,
  Vertex,
  VertexState,
} from "@paddock/api/graph";
export type {
  Clause,
  DynamicType,
  EndReason,
  Hold,
  Lease,
  LeasePhase,
  LeasingEvent,
  QueueStatus,
  Resource,
  Revocation,
  TypeStatus,
  Usage,
} from "@paddock/api/leasing";
export type { Delivery, Gap, SubscribeOptions, Subscription } from "@paddock/events/subscriber";
export type { Clock } from "@paddock/runtime/time";
