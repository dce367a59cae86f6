// These rows are stored as JSON, so renaming a field changes the stored format.
import type { Blocker, Caller, Cause } from "@paddock/runtime/cause";

export interface Failure {
  readonly reason: string;
  readonly message: string;
}

/** The reason of a pause or a failure that stands for what a backup did not know. */
export const RESTORED = "RESTORED";

export interface DrainOptions {
  readonly preflight: boolean;
  readonly timeoutMs: number;
  /** Give the node back, delete the pods that are left, or go on trying. */
  readonly onTimeout: "fail" | "force" | "wait";
  /** A label selector: these pods are left to finish instead of being evicted. */
  readonly waitForPods?: string | undefined;
  /** Replaces each pod's own. */
  readonly gracePeriodMs?: number | undefined;
  /** Go ahead though capacity has no room for the displaced pods. */
  readonly allowPending?: boolean | undefined;
  /** How long after its notice a lease on the node is revoked. Unset: never. */
  readonly revokeAfterMs?: number | undefined;
}

/** What a request says of its bundles. */
export interface Work {
  readonly runObjects: number;
  readonly verifyObjects: number;
  readonly namespace?: string | undefined;
  readonly timeoutMs: number;
}

export interface RolloutOptions {
  readonly maxUnavailable: number;
  /** The size of the first wave. With 0, all nodes are one wave. */
  readonly canary: number;
  /** Each wave is this many times the one before. */
  readonly growth: number;
  readonly soakMs: number;
  /** This many failures since the last resumption pause the request. */
  readonly maxFailures: number;
  /** What becomes of a node whose work failed. */
  readonly onFailure: "keep" | "return";
}

export interface Wave {
  /** From 1. */
  readonly number: number;
  readonly size: number;
  /** Set once its nodes are all back, until the next wave starts. */
  readonly soakEndsAtMs?: number | undefined;
}

export interface Act {
  readonly caller: Caller;
  readonly atMs: number;
}

export interface Pause extends Act {
  readonly reason:
    | "PAUSED_BY_CALLER"
    | "CANARY_FAILED"
    | "TOO_MANY_FAILURES"
    | "NO_ROOM_LEFT"
    | "ONLY_FAILED_LEFT"
    | typeof RESTORED;
  readonly message: string;
}

export type Outcome = "succeeded" | "failed" | "cancelled";

/** A wish to have some nodes out of service. Its holds say how far each has come. */
export interface Request extends Cause {
  readonly id: string;
  /** Rises with each request. */
  readonly number: number;
  readonly owner: string;
  readonly reason: string;
  /** The label selector that chose some of its nodes, or "". */
  readonly selector: string;
  /** Equal for two requests that ask for the same thing. */
  readonly fingerprint: string;
  readonly drain: DrainOptions;
  readonly rollout: RolloutOptions;
  readonly work?: Work | undefined;
  readonly needsApproval: boolean;
  readonly approval?: Act | undefined;
  readonly pause?: Pause | undefined;
  readonly cancellation?: Act | undefined;
  readonly wave: Wave;
  /** Since it was last resumed. */
  readonly failures: number;
  readonly createdAtMs: number;
  readonly end?: { readonly outcome: Outcome; readonly atMs: number } | undefined;
}

export const PHASES = [
  "queued",
  "waiting",
  "draining",
  "drained",
  "verifying",
  "quarantined",
  "returning",
  "succeeded",
  "failed",
  "cancelled",
] as const;

export type Phase = (typeof PHASES)[number];

/** One request's wish for one node. */
export interface Hold {
  /** The request's id. */
  readonly request: string;
  readonly node: string;
  /** Its place in the request, from 0. */
  readonly index: number;
  readonly phase: Phase;
  /** When it entered each phase, in this attempt. */
  readonly enteredAtMs: Readonly<Partial<Record<Phase, number>>>;
  /** From 1. Resuming a request tries its failed nodes again. */
  readonly attempt: number;
  /** The wave in which it took its slot. */
  readonly wave?: number | undefined;
  /** What the cluster puts in its way. What its own request does is derived: see `holdBlocker`. */
  readonly blocker?: Blocker | undefined;
  readonly failure?: Failure | undefined;
  /** Who is working on the drained node. */
  readonly assignment?: { readonly worker: string; readonly expiresAtMs: number } | undefined;
  readonly completion?: Act | undefined;
  /** It failed, and its request was resumed before the node was back. */
  readonly retry?: boolean | undefined;
}

/** The phases in which a hold has a share in its node's slot. */
export const OUT_OF_SERVICE: readonly Phase[] = [
  "draining",
  "drained",
  "verifying",
  "quarantined",
  "returning",
];

export function hasEnded({ phase }: Hold): boolean {
  return phase === "succeeded" || phase === "failed" || phase === "cancelled";
}

export type RequestState = "unapproved" | "running" | "soaking" | "paused" | "cancelling" | Outcome;

export function stateOf(request: Request): RequestState {
  if (request.end) return request.end.outcome;
  if (request.cancellation) return "cancelling";
  if (request.needsApproval && !request.approval) return "unapproved";
  if (request.pause) return "paused";
  return request.wave.soakEndsAtMs === undefined ? "running" : "soaking";
}
