// What every handler shares.
import type { GraphServiceImplementation } from "@paddock/api/graph";
import type { KubeClient } from "@paddock/kube";
import { type Call, type Clock, refusalMapper } from "@paddock/runtime";
import type { Reason } from "../domain/refusals.ts";
import type { GraphStore } from "../store/graph-store.ts";

export type Handlers<Method extends keyof GraphServiceImplementation> = Pick<
  GraphServiceImplementation<Call>,
  Method
>;

export interface Backends {
  readonly store: GraphStore;
  readonly cluster: KubeClient;
  readonly clock: Clock;
}

export const accepted = refusalMapper<Reason>({
  DEPENDENCY_CYCLE: "INVALID_ARGUMENT",
  DUPLICATE_OBJECT: "INVALID_ARGUMENT",
  EMPTY_SET: "INVALID_ARGUMENT",
  REQUEST_TOO_LARGE: "INVALID_ARGUMENT",
  INVALID_OBJECT: "INVALID_ARGUMENT",
  LIMIT_EXCEEDED: "RESOURCE_EXHAUSTED",
  MISSING_DEPENDENCY: "INVALID_ARGUMENT",
  NOT_OWNER: "PERMISSION_DENIED",
  QUEUE_FULL: "RESOURCE_EXHAUSTED",
  RUN_AS_DENIED: "PERMISSION_DENIED",
  RUN_NOT_FOUND: "NOT_FOUND",
  SET_NOT_FOUND: "NOT_FOUND",
  VERTEX_NOT_FOUND: "NOT_FOUND",
});
