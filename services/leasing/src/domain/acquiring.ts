import { noRoomFor } from "@paddock/runtime/limits";
import { checkNamespace } from "./charges.ts";
import { suits } from "./clause.ts";
import { grow } from "./dynamic.ts";
import { endWait, withdrawOffer } from "./ending.ts";
import { whyNever } from "./feasibility.ts";
import type { Fleet } from "./fleet.ts";
import { newRequest } from "./granting.ts";
import {
  type Clause,
  type LeaseRequest,
  type LiveLease,
  needsCharge,
  type Presence,
  type WaitingLease,
} from "./lease.ts";
import { LIMITS } from "./limits.ts";
import { award, takeOffer } from "./offers.ts";
import { isRefused, refuse, type Refused, resourceNotFound, typeNotFound } from "./refusals.ts";
import { shareOf } from "./scheduler.ts";
import { checkTtl } from "./terms.ts";
import type { Transaction } from "./transaction.ts";

/** Long enough to reconnect, and short enough that a killed client hardly delays the next. */
const RECONNECT_MS = 5000;

/** Grants a request if it is its turn. Otherwise it queues, if there is a `presence` to queue with. */
export function acquire(
  tx: Transaction,
  request: LeaseRequest,
  presence: Presence | undefined,
): LiveLease | Refused {
  const { fleet } = tx;
  const clauses = resolve(fleet, request.clauses);
  if (isRefused(clauses)) return clauses;
  const refusal =
    checkTtl(fleet, clauses, request.askedTtlMs) ?? checkNamespace(fleet, request, clauses);
  if (refusal) return refusal;

  const lease: WaitingLease = {
    phase: "waiting",
    arrival: tx.nextNumber(),
    presence: presence ?? { kind: "attached" },
    trace: tx.cause.trace,
    ...newRequest(tx, request),
    clauses,
  };
  const shortfalls = takeTurn(tx, lease);
  if (!Array.isArray(shortfalls)) {
    if (shortfalls.phase === "waiting") announce(tx, shortfalls);
    return shortfalls;
  }
  if (!presence) return refuse("RESOURCES_BUSY", "nothing is available now: try again later");
  const never = whyNever(fleet, clauses);
  if (never) return never;
  if (fleet.queue.size >= LIMITS.waiters) {
    const message = noRoomFor("waiters", fleet.queue.size + 1, LIMITS.waiters, "try again later");
    return refuse("QUEUE_FULL", message);
  }
  fleet.leases.put(lease);
  announce(tx, lease);
  for (const clause of shortfalls) growFor(tx, clause);
  // It may have taken resources from under a waiter of lower priority, whose type must then grow.
  for (const { type } of clauses) tx.stirred.add(type);
  return lease;
}

function announce(tx: Transaction, lease: WaitingLease): void {
  tx.emit({ entity: "lease", verb: "queued", lease, resources: [] });
}

/** Awards the request if those ahead leave enough for it. Otherwise returns what it lacks. */
export function takeTurn(tx: Transaction, lease: WaitingLease): LiveLease | Clause[] {
  if (lease.offer) return takeOffer(tx, lease);
  if (needsCharge(lease) || tx.fleet.recovery) return [];
  const share = shareOf(tx.fleet, lease);
  const shortfalls = lease.clauses.flatMap((clause, index) => {
    const count = clause.count - (share[index]?.length ?? 0);
    return count > 0 ? [{ ...clause, count }] : [];
  });
  return shortfalls.length > 0 ? shortfalls : award(tx, lease, share.flat());
}

export function setPresence(tx: Transaction, waiter: WaitingLease, presence: Presence): void {
  const present = { ...waiter, presence };
  tx.fleet.leases.put(present);
  if (presence.kind === "attached") takeOffer(tx, present);
  if (presence.kind === "absent") withdrawOffer(tx, present);
  if (presence.kind !== waiter.presence.kind) {
    for (const { type } of waiter.clauses) tx.stirred.add(type);
  }
  // While it stood in no line, nothing checked that the fleet can still meet it.
  if (waiter.presence.kind === "absent" && whyNever(tx.fleet, waiter.clauses)) {
    endWait(tx, present, "unsatisfiable");
  }
}

/** The presence of a waiter whose caller was here just now, and is expected back. */
export function away({ nowMs, timing }: Transaction, { kind }: LeaseRequest["source"]): Presence {
  // Nothing tells a Boskos client that has gone from one that polls slowly.
  const keptMs = Math.min(timing.requestTtlMs, kind === "boskos" ? Infinity : RECONNECT_MS);
  return { kind: "away", keptUntilMs: nowMs + keptMs, abandonAtMs: nowMs + timing.requestTtlMs };
}

/** A stream on `member` now waits for this lease. */
export function attach(tx: Transaction, id: string, member: string): void {
  const lease = tx.fleet.leases.get(id);
  if (lease?.phase === "waiting") setPresence(tx, lease, { kind: "attached", member });
}

/** That stream has gone. If the caller has attached elsewhere since, nothing changes. */
export function detach(tx: Transaction, id: string, member: string): void {
  const lease = tx.fleet.leases.get(id);
  if (lease?.phase !== "waiting" || !tx.fleet.attachments.get(member).has(id)) return;
  // A caller with no request id cannot reconnect, so nothing is kept for it.
  const absent = { kind: "absent", abandonAtMs: tx.nowMs + tx.timing.requestTtlMs } as const;
  setPresence(tx, lease, lease.requestKey === undefined ? absent : away(tx, lease.source));
}

/** Withdraws a request, unless it has just been granted. */
export function timeOut(tx: Transaction, id: string): void {
  const lease = tx.fleet.leases.get(id);
  if (lease?.phase === "waiting") endWait(tx, lease, "timed-out");
}

/** Checks that what the clauses name exists, and gives each named resource's clause its type. */
function resolve(fleet: Fleet, clauses: readonly Clause[]): Clause[] | Refused {
  const resolved: Clause[] = [];
  for (const clause of clauses) {
    if (clause.type !== undefined && !fleet.hasType(clause.type)) return typeNotFound(clause.type);
    if (clause.name === undefined) {
      resolved.push(clause);
      continue;
    }
    const named = fleet.resources.get(clause.name);
    if (!named) return resourceNotFound(clause.name);
    resolved.push({ ...clause, type: clause.type ?? named.type });
  }
  return resolved;
}

/** As in Boskos, a new request that has to wait grows a dynamic type by what it lacks. */
function growFor(tx: Transaction, clause: Clause): void {
  let lacking = clause.count;
  for (const dynamicType of tx.fleet.dynamicTypes.values()) {
    if (suits(dynamicType, clause)) lacking -= grow(tx, dynamicType, lacking);
  }
}
