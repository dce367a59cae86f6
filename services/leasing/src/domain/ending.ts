import type { Cause } from "@paddock/runtime/cause";
import type { Fleet } from "./fleet.ts";
import {
  type EndedLease,
  type HeldLease,
  type HoldEnd,
  requestOf,
  revocationOf,
  type WaitEnd,
  type WaitingLease,
} from "./lease.ts";
import { confirm } from "./recovery.ts";
import type { Resource } from "./resource.ts";
import { STATE } from "./states.ts";
import {
  addResource,
  changeResource,
  removeResource,
  traceForStep,
  writeResource,
} from "./stocking.ts";
import { returnStateOf } from "./terms.ts";
import type { LeaseVerb, Transaction } from "./transaction.ts";

const VERBS: Record<HoldEnd, LeaseVerb> = {
  released: "released",
  expired: "expired",
  "max-hold": "expired",
  reset: "expired",
  revoked: "revoked",
  replaced: "revoked",
  "node-gone": "revoked",
};

export interface Ending {
  readonly reason: HoldEnd;
  /** Default: each resource's return state. */
  readonly state?: string | undefined;
  /** Further changes to each resource. */
  readonly change?: Partial<Resource>;
  readonly cause?: Cause | undefined;
}

export function endHold(tx: Transaction, held: HeldLease, ending: Ending): EndedLease {
  if (ending.reason !== "replaced") confirm(tx, held);
  const lease = ended(tx, held, ending);
  const resources = held.resources.map(({ name }) => vacate(tx, held, name, ending));
  tx.fleet.leases.delete(held.id);
  tx.archive(lease);
  tx.emit({ entity: "lease", verb: VERBS[ending.reason], lease, resources }, ending.cause);
  for (const resource of resources) finishLeaving(tx, resource);
  return lease;
}

/** Boskos clients give resources back one at a time. The lease ends with the last. */
export function releaseOne(tx: Transaction, held: HeldLease, name: string, state: string): void {
  const kept = held.resources.filter((resource) => resource.name !== name);
  if (kept.length === 0) {
    endHold(tx, held, { reason: "released", state });
    return;
  }
  confirm(tx, held);
  const resource = vacate(tx, held, name, { reason: "released", state });
  const lease = { ...held, resources: kept, notice: tx.fleet.claimed.noticeFor(kept) };
  tx.fleet.leases.put(lease);
  tx.archive(ended(tx, held, { reason: "released" }), [resource]);
  const resources = kept.map((each) => tx.fleet.resource(each.name));
  tx.emit({ entity: "lease", verb: "updated", lease, resources });
  tx.emit({ entity: "resource", verb: "updated", resource });
  finishLeaving(tx, resource);
}

export function endWait(tx: Transaction, waiter: WaitingLease, endReason: WaitEnd): EndedLease {
  withdrawOffer(tx, waiter);
  const lease: EndedLease = {
    phase: "ended",
    ...requestOf(waiter),
    endedAtMs: tx.nowMs,
    endReason,
    endedBy: tx.cause.caller,
  };
  tx.fleet.leases.delete(waiter.id);
  for (const { type } of waiter.clauses) tx.stirred.add(type);
  tx.archive(lease);
  tx.emit({ entity: "lease", verb: "cancelled", lease, resources: [] });
  return lease;
}

/** Frees what was set aside. The waiter is back in its old place in the queue. */
export function withdrawOffer(tx: Transaction, waiter: WaitingLease): WaitingLease {
  if (!waiter.offer) return waiter;
  const queued = { ...waiter, offer: undefined, blocker: undefined };
  tx.fleet.leases.put(queued);
  for (const name of waiter.offer.resources) {
    const resource = tx.fleet.resource(name);
    const { updatedAtMs } = resource;
    finishLeaving(tx, writeResource(tx, resource, { holder: undefined, updatedAtMs }));
  }
  return queued;
}

/** Deletes a resource that nobody holds, and gives back what went into it. */
export function discard(tx: Transaction, resource: Resource): void {
  removeResource(tx, resource);
  releaseNeeds(tx, resource.name);
  if (resource.origin === "dynamic") releaseMasonParts(tx, resource.name);
}

export function releaseNeeds(tx: Transaction, parent: string): void {
  const needs = tx.fleet.needsOf(parent);
  if (needs?.phase === "held") endHold(tx, needs, { reason: "released" });
  if (needs?.phase === "waiting") endWait(tx, needs, "cancelled");
}

/** Mason leaves a resource's parts unowned, in a state named after it. An import brings them. */
export function releaseMasonParts(tx: Transaction, parent: string): void {
  const parts = [...tx.fleet.idle({ count: 1 }, parent)];
  for (const part of parts) changeResource(tx, part, { state: returnStateOf(tx.fleet, part) });
}

function ended(tx: Transaction, held: HeldLease, { reason: endReason, cause }: Ending): EndedLease {
  const { caller: endedBy } = cause ?? tx.cause;
  const lease: EndedLease = { endedAtMs: tx.nowMs, endReason, endedBy, ...held, phase: "ended" };
  return held.notice ? { ...lease, revocation: revocationOf(held), notice: undefined } : lease;
}

function vacate(
  tx: Transaction,
  { source, returnState }: HeldLease,
  name: string,
  { reason, state, change }: Ending,
): Resource {
  const resource = tx.fleet.resource(name);
  const next = stateAfterUse(tx.fleet, resource, state ?? returnState);
  const dynamicType = resource.origin === "dynamic" && tx.fleet.dynamicTypes.get(resource.type);
  const lifespanMs = dynamicType ? dynamicType.lifeCycle.lifespanMs : undefined;
  const idleUntilMs = lifespanMs === undefined ? undefined : tx.nowMs + lifespanMs;
  const unused = source.kind === "step" || source.kind === "claim";
  return writeResource(tx, resource, {
    holder: undefined,
    state: next,
    // Only use starts a lifespan: a spare that was set up and never leased does not age.
    expiresAtMs: reason === "reset" || unused ? resource.expiresAtMs : idleUntilMs,
    trace: traceForStep(tx.cause.trace, next),
    // Whoever moved it to another state has dealt with what was wrong.
    failure: next === resource.holder?.takenFrom ? resource.failure : undefined,
    ...change,
  });
}

export function stateAfterUse(
  fleet: Fleet,
  resource: Resource,
  asked = returnStateOf(fleet, resource),
): string {
  return asked === STATE.dirty && staysClean(fleet, resource) ? STATE.free : asked;
}

/** Clients leave resources dirty by default, which would empty a pool that nothing cleans. */
function staysClean(fleet: Fleet, { node, type, initialState, holder }: Resource): boolean {
  const wasInUse = node !== undefined && (holder?.takenFrom ?? STATE.free) === STATE.free;
  return wasInUse && initialState === STATE.free && !fleet.policy(type).clean;
}

export function finishLeaving(tx: Transaction, resource: Resource): void {
  // During a recovery it may yet be reclaimed.
  if (!resource.leaving || tx.fleet.recovery) return;
  discard(tx, resource);
  if (resource.leaving.successor) addResource(tx, resource.leaving.successor);
}
