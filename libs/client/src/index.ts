export type { CapacityClient, FitQuery } from "./capacity/client.ts";
export { connect, type Paddock } from "./connect.ts";
export { type ErrorCode, PaddockError } from "./error.ts";
export type { GraphClient } from "./graph/client.ts";
export { RunError } from "./graph/run-error.ts";
export type { FollowOptions, RunResult, SetRequest } from "./graph/types.ts";
export type { LeasingClient } from "./leasing/client.ts";
export type { AcquireOptions, HeldLease, LeaseRequest, WithLeaseOptions } from "./leasing/types.ts";
export type { MaintenanceClient } from "./maintenance/client.ts";
export { RolloutError } from "./maintenance/rollout-error.ts";
export type {
  NodeWork,
  RolloutFollowOptions,
  RolloutStatus,
  WorkOptions,
} from "./maintenance/types.ts";
export type { CallOptions, ConnectOptions, TlsOptions } from "./options.ts";
export { pages } from "./pages.ts";
export type { QuotaClient } from "./quota/client.ts";
export { subscribe } from "./subscribe.ts";

// A name that two services have, now or later, starts with its service.
export type {
  CapacityEvent,
  Demand,
  FitResponse,
  Freshness,
  MachineType,
  Node as CapacityNode,
  NodeClass,
  Pool,
  PoolStatus,
  Reservation,
  Sizing,
} from "@paddock/api/capacity";
export type { Blocker, Caller, Duration, EventMetadata } from "@paddock/api/common";
export type {
  Change,
  Failure as GraphFailure,
  GraphEvent,
  Manifest,
  ObjectRef,
  ObjectSet,
  Outcome,
  Progress as GraphProgress,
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
  Hold as LeasingHold,
  Lease,
  LeasePhase,
  LeasingEvent,
  Notice,
  QueueStatus,
  Resource,
  Revocation,
  Toleration,
  TypeStatus,
  Usage as LeasingUsage,
} from "@paddock/api/leasing";
export type {
  Budget,
  Hold as MaintenanceHold,
  MaintenanceEvent,
  MaintenanceRequest,
  Node as MaintenanceNode,
} from "@paddock/api/maintenance";
export type { Denial, Quota, QuotaEvent, Violation } from "@paddock/api/quota";
export type { Delivery, Gap, SubscribeOptions, Subscription } from "@paddock/events/subscriber";
export type { Clock } from "@paddock/runtime/time";
