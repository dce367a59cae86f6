import { endHold, endWait } from "./ending.ts";
import type { Fleet } from "./fleet.ts";
import {
  deadlineOf,
  type EndedLease,
  type HeldLease,
  isOwnLease,
  type Lease,
  type LiveLease,
  reasonAtDeadline,
} from "./lease.ts";
import type { Reach } from "./reach.ts";
import { checkRecovered, confirm, isConfirmed, recovering } from "./recovery.ts";
import {
  badField,
  isRefused,
  leaseNotFound,
  refuse,
  type Refused,
  resourceNotFound,
} from "./refusals.ts";
import type { UserData } from "./resource.ts";
import { writeResource } from "./stocking.ts";
import { checkTtl, termsOf } from "./terms.ts";
import type { Transaction } from "./transaction.ts";
import { patchUserData } from "./user-data.ts";

const ENDINGS: Record<EndedLease["endReason"], string> = {
  released: "was released",
  expired: "expired, since it was not renewed within its TTL",
  "max-hold": "reached its type's maximum hold",
  revoked: "was revoked",
  reset: "was taken back by a reset",
  replaced: "was replaced by an import, or by a later holder after a restore",
  "node-gone": "held a node that was deleted, or left its pool",
  cancelled: "was withdrawn",
  "timed-out": "timed out in the queue",
  abandoned: "lost its place, since its caller was away for too long",
  unsatisfiable: "can no longer be met, since the fleet has shrunk",
};

export function leaseEnded(id: string, endReason: EndedLease["endReason"], why = ""): Refused {
  const message = `lease ${id} ${ENDINGS[endReason]}${why && ` (${why})`}: acquire a new one`;
  return refuse("LEASE_ENDED", message, { lease: id, end_reason: endReason });
}

/** The deadline decides, so a sweep that is running late cannot revive a lease. */
export function isOverdue(fleet: Fleet, lease: HeldLease, nowMs: number): boolean {
  return nowMs >= deadlineOf(lease) && !fleet.isFrozen;
}

export function isCurrentToken(
  fleet: Fleet,
  name: string,
  token: number,
  nowMs: number,
): boolean | Refused {
  const { recovery } = fleet;
  const resource = fleet.resources.get(name);
  const lease = resource && fleet.leaseOn(resource);
  const current = lease?.token === token && !isOverdue(fleet, lease, nowMs);
  // Until a holder speaks up, only a token that was stale in the backup is known to be so.
  const inDoubt = recovery && (current || token > recovery.lastToken);
  if (inDoubt && !(lease && isConfirmed(fleet, lease))) return recovering(recovery);
  return resource ? current : resourceNotFound(name);
}

/** A lease that a caller may act on. */
function liveLease(tx: Transaction, id: string): LiveLease | Refused {
  const lease = tx.fleet.leases.get(id);
  if (!lease) return leaseNotFound(id);
  if (isOwnLease(lease)) {
    const message = `lease ${id} is Paddock's own, and ends with the step, resource or claim that it serves`;
    return refuse("MANAGED_BY_PADDOCK", message, { lease: id });
  }
  const overdue = lease.phase === "held" && isOverdue(tx.fleet, lease, tx.nowMs);
  return overdue ? leaseEnded(id, reasonAtDeadline(lease)) : lease;
}

function heldLease(tx: Transaction, id: string): HeldLease | Refused {
  const lease = liveLease(tx, id);
  if (isRefused(lease) || lease.phase === "held") return lease;
  const message = `lease ${id} is still in the queue: wait for its grant`;
  return refuse("LEASE_NOT_HELD", message, { lease: id });
}

export function renew(tx: Transaction, id: string, ttlMs: number | undefined): HeldLease | Refused {
  const lease = heldLease(tx, id);
  if (isRefused(lease)) return lease;
  const asked = { ...lease, askedTtlMs: ttlMs ?? lease.askedTtlMs };
  return checkTtl(tx.fleet, lease.resources, ttlMs) ?? heartbeat(tx, asked);
}

/** Restarts the TTL, and marks the resources as updated so that Boskos' reaper sees life too. */
export function heartbeat(tx: Transaction, held: HeldLease): HeldLease {
  const { ttlMs, expiresAtMs } = termsOf(tx.fleet, held, held, tx.nowMs);
  // A shorter TTL, or a clock that stepped back, must not break an earlier promise.
  const lease = {
    ...held,
    ttlMs,
    expiresAtMs: expiresAtMs && Math.max(expiresAtMs, held.expiresAtMs ?? 0),
  };
  if (ttlMs !== undefined || held.ttlMs !== undefined) tx.fleet.leases.put(lease);
  for (const { name } of held.resources) writeResource(tx, tx.fleet.resource(name), {});
  confirm(tx, lease);
  return lease;
}

export function updateLease(
  tx: Transaction,
  id: string,
  name: string | undefined,
  patch: UserData,
): HeldLease | Refused {
  const lease = heldLease(tx, id);
  if (isRefused(lease)) return lease;
  const [only, ...others] = lease.resources.filter((held) => held.name === (name ?? held.name));
  if (!only) return badField("resource", `lease ${id} does not hold "${name}"`);
  if (others.length > 0) return badField("resource", "is required, as the lease holds several");
  return patchUserData(tx, tx.fleet.resource(only.name), patch) ?? heartbeat(tx, lease);
}

export function release(tx: Transaction, id: string, state?: string): EndedLease | Refused {
  const lease = liveLease(tx, id);
  if (isRefused(lease)) return lease;
  if (lease.phase === "waiting") return endWait(tx, lease, "cancelled");
  return endHold(tx, lease, { reason: "released", state });
}

export function revoke(
  tx: Transaction,
  id: string,
  noticeMs: number,
  reason: string,
): Lease | Refused {
  // An operator may stop a stuck step, which then runs again.
  const held = tx.fleet.stepLeaseIds.has(id) ? tx.fleet.leases.get(id) : liveLease(tx, id);
  if (!held || isRefused(held)) return held ?? leaseNotFound(id);
  if (held.phase === "waiting") return endWait(tx, held, "revoked");
  const deadlineMs = tx.nowMs + noticeMs;
  if (held.revocation && held.revocation.deadlineMs <= deadlineMs) return held;
  const lease = { ...held, revocation: { deadlineMs, reason, cause: tx.cause } };
  if (noticeMs === 0) return endHold(tx, lease, { reason: "revoked" });
  tx.fleet.leases.put(lease);
  const resources = lease.resources.map(({ name }) => tx.fleet.resource(name));
  tx.emit({ entity: "lease", verb: "revoking", lease, resources });
  return lease;
}

/** Boskos' reset, of the leases within reach. Returns each resource's former owner. */
export function reset(
  tx: Transaction,
  stale: { type: string; state: string; idleMs: number },
  targetState: string | undefined,
  reach: Reach,
): Record<string, string> | Refused {
  const refusal = checkRecovered(tx.fleet);
  if (refusal) return refusal;
  const leases = new Set<HeldLease>();
  for (const resource of tx.fleet.matching({ type: stale.type, count: 1 })) {
    const lease = resource.state === stale.state && tx.fleet.leaseOn(resource);
    const idle = tx.nowMs - resource.updatedAtMs >= stale.idleMs;
    // Paddock's own leases send no heartbeats: their steps have timeouts instead.
    if (lease && idle && !isOwnLease(lease) && reach(lease)) leases.add(lease);
  }
  for (const lease of leases) endHold(tx, lease, { reason: "reset", state: targetState });
  return Object.fromEntries(
    [...leases].flatMap(({ resources, owner }) => resources.map(({ name }) => [name, owner])),
  );
}
