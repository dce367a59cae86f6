import type { StepName } from "./config.ts";

export interface Caller {
  readonly name: string;
  readonly groups: string[];
}

/** Who asked for something, and in which trace. The domain only carries these along. */
export interface Cause {
  readonly caller: Caller;
  readonly trace: { readonly traceparent?: string; readonly tracestate?: string };
}

/** The cause of what the service does by itself, and the owner of its own leases. */
export const PADDOCK: Cause = { caller: { name: "paddock", groups: [] }, trace: {} };

export interface Clause {
  /** Unset only beside a selector. For a name, the type that the resource had when asked for. */
  readonly type?: string;
  /** In canonical form. */
  readonly selector?: string;
  readonly name?: string;
  readonly count: number;
}

export type Source =
  | { readonly kind: "grpc" }
  | { readonly kind: "boskos" }
  | { readonly kind: "step"; readonly step: StepName }
  | { readonly kind: "needs"; readonly parent: string };

export interface LeaseRequest {
  readonly source: Source;
  readonly owner: string;
  readonly clauses: readonly Clause[];
  readonly state: string;
  readonly heldState: string;
  readonly priority: number;
  readonly askedTtlMs?: number;
  /** Overrides its resources' own return states. */
  readonly returnState?: string;
  /** Finds the lease again, for as long as it lives, when its caller repeats the request. */
  readonly requestKey?: string;
}

export interface Request extends LeaseRequest {
  readonly id: string;
  readonly caller: Caller;
  readonly createdAtMs: number;
}

/** Whether a waiter could be told of a grant, which decides what the queue does for it. */
export type Presence =
  /** Granted the moment that it can be. Paddock's own requests have no member. */
  | { readonly kind: "attached"; readonly member?: string }
  /** Between Boskos polls, or reconnecting: resources are kept for it until `keptUntilMs`. */
  | { readonly kind: "away"; readonly keptUntilMs: number; readonly abandonAtMs: number }
  /** Gone for longer. Others pass it, but it has its place back if it returns in time. */
  | { readonly kind: "absent"; readonly abandonAtMs: number };

export interface WaitingLease extends Request {
  readonly phase: "waiting";
  /** Rises with each request queued. */
  readonly arrival: number;
  readonly presence: Presence;
  /** Its grant belongs to this trace, whoever frees the resources. */
  readonly trace: Cause["trace"];
}

export interface Grant {
  readonly resources: readonly { readonly name: string; readonly type: string }[];
  readonly token: number;
  readonly grantedAtMs: number;
  readonly ttlMs?: number;
  readonly expiresAtMs?: number;
  readonly maxHoldAtMs?: number;
  readonly revocation?: Revocation;
}

export interface Revocation {
  readonly deadlineMs: number;
  readonly reason: string;
  readonly cause: Cause;
}

export interface HeldLease extends Request, Grant {
  readonly phase: "held";
}

export type HoldEnd = "released" | "expired" | "max-hold" | "revoked" | "reset" | "replaced";
export type WaitEnd = "cancelled" | "timed-out" | "abandoned" | "unsatisfiable" | "revoked";

/** It has a grant's fields only if it was granted. */
export interface EndedLease extends Request, Partial<Grant> {
  readonly phase: "ended";
  readonly endedAtMs: number;
  readonly endReason: HoldEnd | WaitEnd;
}

export type LiveLease = WaitingLease | HeldLease;
export type Lease = LiveLease | EndedLease;

/** A lease's request alone. Spelt out, so that every lease has one shape and no stale field. */
export function requestOf(lease: Request): Request {
  const { id, source, owner, caller, clauses, state, heldState, priority } = lease;
  const { askedTtlMs, returnState, requestKey, createdAtMs } = lease;
  return {
    id,
    source,
    owner,
    caller,
    clauses,
    state,
    heldState,
    priority,
    askedTtlMs,
    returnState,
    requestKey,
    createdAtMs,
  };
}

export function isOwnLease({ source }: LeaseRequest): boolean {
  return source.kind === "step" || source.kind === "needs";
}

/** Higher priority first, then first come. */
export function queueOrder(a: WaitingLease, b: WaitingLease): number {
  return b.priority - a.priority || a.arrival - b.arrival;
}

/** When time alone next changes the lease. */
export function deadlineOf(lease: LiveLease): number {
  if (lease.phase === "held") {
    const { expiresAtMs = Infinity, maxHoldAtMs = Infinity, revocation } = lease;
    return Math.min(expiresAtMs, maxHoldAtMs, revocation?.deadlineMs ?? Infinity);
  }
  const { presence } = lease;
  if (presence.kind === "attached") return Infinity;
  return presence.kind === "away" ? presence.keptUntilMs : presence.abandonAtMs;
}

/** Why a held lease ends at its deadline. */
export function reasonAtDeadline(lease: HeldLease): HoldEnd {
  const deadlineMs = deadlineOf(lease);
  if (deadlineMs === lease.revocation?.deadlineMs) return "revoked";
  return deadlineMs === lease.maxHoldAtMs ? "max-hold" : "expired";
}
