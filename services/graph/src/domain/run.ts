import type { Cause } from "@paddock/runtime/cause";
import type { ClusterId } from "./cluster-id.ts";
import type { Source } from "./faults.ts";
import type { Ref } from "./ref.ts";
import { type Action, actionOf, type Step, type Work } from "./step.ts";

export interface RunOptions {
  readonly wait: boolean;
  readonly timeoutMs: number;
  readonly concurrency: number;
  readonly forceConflicts: boolean;
  readonly recreate: boolean;
  readonly runAs?: { readonly name: string; readonly groups: string[] };
  /** As "user:NAME" or "group:NAME". Without it, the caller alone. */
  readonly owners?: string[];
  readonly readers?: string[];
}

export type FailureReason =
  | "CLUSTER_MISMATCH"
  | "CONFLICT"
  | "DEPENDENCY_FAILED"
  | "FIELD_CONFLICT"
  | "FORBIDDEN"
  | "IMMUTABLE"
  | "INTERNAL"
  | "INVALID"
  | "KEY_MISMATCH"
  | "NOT_FOUND"
  | "RESTORED"
  | "TIMEOUT"
  | "UNAVAILABLE"
  | "UNHEALTHY"
  | "UNKNOWN_KIND";

export interface Failure {
  readonly reason: FailureReason;
  readonly message: string;
  readonly vertex: string;
}

export interface Blocker {
  readonly reason:
    "DEPENDENCY" | "EARLIER_RUN" | "NOT_READY" | "RETRYING" | "RUNNER_BUSY" | "TERMINATING";
  readonly message: string;
  readonly ref?: string | undefined;
}

export const NO_PROGRESS = {
  total: 0,
  succeeded: 0,
  failed: 0,
  skipped: 0,
  cancelled: 0,
  created: 0,
  updated: 0,
  unchanged: 0,
  deleted: 0,
  kept: 0,
};

export type Progress = Readonly<typeof NO_PROGRESS>;

export interface Run extends Cause {
  readonly id: string;
  /** Rises with each run. */
  readonly number: number;
  /** Empty for a graph that has none. */
  readonly name: string;
  readonly kind: Work["kind"];
  /** The one that it was sent to, and the only one that it may touch. */
  readonly cluster: ClusterId;
  readonly state: "QUEUED" | "RUNNING" | "SUCCEEDED" | "FAILED" | "CANCELLED";
  readonly options: RunOptions;
  readonly warnings: string[];
  readonly inputBytes: number;
  /** Its caller is held to a share of the limits, so as to leave room for others. */
  readonly rationed?: boolean;
  /** The most objects that it can add to the inventory when it starts. */
  readonly newObjects: number;
  readonly progress: Progress;
  /** How many changes of its vertices have been recorded. */
  readonly changes: number;
  readonly resumes: number;
  readonly failure?: Failure | undefined;
  readonly cancelledBy?: Cause | undefined;
  readonly createdAtMs: number;
  readonly startedAtMs?: number | undefined;
  readonly endedAtMs?: number | undefined;
}

export type Outcome =
  | "CREATED"
  | "UPDATED"
  | "UNCHANGED"
  | "RECREATED"
  | "DELETED"
  | "KEPT"
  | "ALREADY_EXISTS"
  | "NOT_FOUND";

export type FinalState = "SUCCEEDED" | "FAILED" | "SKIPPED" | "CANCELLED";
export type VertexState = "PENDING" | "RUNNING" | "WAITING" | FinalState;

/** A step's result so far. It holds none of the object's content. */
export interface Vertex {
  readonly index: number;
  readonly id: string;
  readonly ref: Ref;
  readonly action: Action;
  readonly source?: Source | undefined;
  readonly state: VertexState;
  readonly outcome?: Outcome | undefined;
  readonly blocker?: Blocker | undefined;
  readonly failure?: Failure | undefined;
  readonly note?: string | undefined;
  readonly uid?: string | undefined;
  readonly resourceVersion?: string | undefined;
  readonly attempts: number;
  readonly startedAtMs?: number | undefined;
  readonly endedAtMs?: number | undefined;
}

export function newVertex(step: Step): Vertex {
  const { index, id, ref, source } = step;
  return { index, id, ref, source, action: actionOf(step), state: "PENDING", attempts: 0 };
}

export function isFinal(state: VertexState): state is FinalState {
  return state !== "PENDING" && state !== "RUNNING" && state !== "WAITING";
}

const COUNTED_AS: Record<Outcome | FinalState, keyof Progress> = {
  SUCCEEDED: "succeeded",
  FAILED: "failed",
  SKIPPED: "skipped",
  CANCELLED: "cancelled",
  CREATED: "created",
  RECREATED: "created",
  UPDATED: "updated",
  UNCHANGED: "unchanged",
  ALREADY_EXISTS: "unchanged",
  NOT_FOUND: "unchanged",
  DELETED: "deleted",
  KEPT: "kept",
};

/** Adds the vertices that have ended. Each ends once. */
export function advance(progress: Progress, vertices: readonly Vertex[]): Progress {
  const counts = { ...progress };
  for (const { state, outcome } of vertices) {
    if (!isFinal(state)) continue;
    counts[COUNTED_AS[state]]++;
    if (outcome) counts[COUNTED_AS[outcome]]++;
  }
  return counts;
}

/** Each set has its own, so that two sets conflict over a field rather than take turns. */
export function fieldManager(name: string): string {
  return name === "" ? "paddock" : `paddock/${name}`;
}

export function setOfManager(manager: string): string | undefined {
  return /^paddock\/(.+)$/.exec(manager)?.[1];
}
