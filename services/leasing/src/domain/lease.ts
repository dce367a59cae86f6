import type { Blocker, Caller, Cause } from "@paddock/runtime/cause";
import type { StepName } from "./config.ts";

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
  | { readonly kind: "needs"; readonly parent: string }
  | { readonly kind: "claim"; readonly key: string; readonly ref: string };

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
  /** Whose quota it is charged to. */
  readonly namespace?: string;
}

export interface Request extends LeaseRequest {
  readonly id: string;
  /** Its holder. The owner is only a label. */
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
  /** Quota has charged its namespace. */
  readonly charged?: true;
  /** What is set aside for it, and whether capacity has pinned all the nodes among that. */
  readonly offer?: { readonly resources: readonly string[]; readonly pinned?: true };
  /** Why a neighbour has not made its charge, or its pins. */
  readonly blocker?: Blocker;
}

export interface Grant {
  readonly resources: readonly { readonly name: string; readonly type: string }[];
  readonly token: number;
  readonly grantedAtMs: number;
  readonly ttlMs?: number;
  readonly expiresAtMs?: number;
  readonly maxHoldAtMs?: number;
  readonly revocation?: Revocation;
  readonly notice?: Notice;
  /** It holds a node that is tainted for it. */
  readonly tainted?: true;
  /** Its holder took it back after a restore. */
  readonly reclaimedAtMs?: number;
}

/** A claim waits for one of the lease's resources. Unlike a revocation, this can be withdrawn. */
export interface Notice extends Omit<Revocation, "deadlineMs"> {
  readonly resource: string;
  readonly ref: string;
  readonly deadlineMs?: number;
}

export interface Revocation {
  readonly deadlineMs: number;
  readonly reason: string;
  readonly cause: Cause;
}

export interface HeldLease extends Request, Grant {
  readonly phase: "held";
}

export type HoldEnd =
  "released" | "expired" | "max-hold" | "revoked" | "reset" | "replaced" | "node-gone";
export type WaitEnd = "cancelled" | "timed-out" | "abandoned" | "unsatisfiable" | "revoked";

/** It has a grant's fields only if it was granted. */
export interface EndedLease extends Request, Partial<Grant> {
  readonly phase: "ended";
  readonly endedAtMs: number;
  readonly endReason: HoldEnd | WaitEnd;
  /** Unset in history from before it was recorded. */
  readonly endedBy?: Caller;
}

export type LiveLease = WaitingLease | HeldLease;
export type Lease = LiveLease | EndedLease;

/** A lease's request alone. Spelt out, so that every lease has one shape and no stale field. */
export function requestOf(lease: Request): Request {
  const { id, source, owner, caller, clauses, state, heldState, priority } = lease;
  const { askedTtlMs, returnState, requestKey, namespace, createdAtMs } = lease;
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
    namespace,
    createdAtMs,
  };
}

export function isOwnLease({ source }: Pick<LeaseRequest, "source">): boolean {
  return source.kind === "step" || source.kind === "needs" || source.kind === "claim";
}

export function needsCharge({ namespace, charged }: WaitingLease): boolean {
  return namespace !== undefined && !charged;
}

/** Whether it competes for resources. */
export function standsInLine(waiter: WaitingLease): boolean {
  return waiter.presence.kind !== "absent" && !waiter.offer && !needsCharge(waiter);
}

/** It waits only for a neighbour's answer, which even a caller that will not queue waits for. */
export function awaitsAnswer(waiter: WaitingLease): boolean {
  return !waiter.blocker && (waiter.offer ? !waiter.offer.pinned : needsCharge(waiter));
}

/** How long it does so. A neighbour that takes longer is waited for like anything else. */
export const ANSWER_WAIT_MS = 5000;

/** The earlier of an operator's deadline and a claim's. */
export function revocationOf({ revocation, notice }: Partial<Grant>): Revocation | undefined {
  if (notice?.deadlineMs === undefined) return revocation;
  const { deadlineMs, reason, cause } = notice;
  return revocation && revocation.deadlineMs <= deadlineMs
    ? revocation
    : { deadlineMs, reason, cause };
}

/** Higher priority first, then first come. */
export function queueOrder(a: WaitingLease, b: WaitingLease): number {
  return b.priority - a.priority || a.arrival - b.arrival;
}

/** When time alone next changes the lease. */
export function deadlineOf(lease: LiveLease): number {
  if (lease.phase === "held") {
    const { expiresAtMs = Infinity, maxHoldAtMs = Infinity } = lease;
    return Math.min(expiresAtMs, maxHoldAtMs, revocationOf(lease)?.deadlineMs ?? Infinity);
  }
  const { presence } = lease;
  if (presence.kind === "attached") return Infinity;
  return presence.kind === "away" ? presence.keptUntilMs : presence.abandonAtMs;
}

/** Why a held lease ends at its deadline. */
export function reasonAtDeadline(lease: HeldLease): HoldEnd {
  const deadlineMs = deadlineOf(lease);
  if (deadlineMs === revocationOf(lease)?.deadlineMs) return "revoked";
  return deadlineMs === lease.maxHoldAtMs ? "max-hold" : "expired";
}
