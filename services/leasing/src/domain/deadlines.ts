import { away, detach, setPresence } from "./acquiring.ts";
import { retireResource } from "./dynamic.ts";
import { endHold, endWait } from "./ending.ts";
import type { Fleet } from "./fleet.ts";
import {
  deadlineOf,
  type HeldLease,
  type LiveLease,
  reasonAtDeadline,
  revocationOf,
} from "./lease.ts";
import type { Transaction } from "./transaction.ts";

/** Keeps one batch short when many deadlines fall together. The rest follow in the next. */
const DEADLINES_PER_BATCH = 1000;

/** When time alone next changes the fleet. */
export function nextDeadline(fleet: Fleet): number {
  if (fleet.onStandby) return Infinity;
  if (fleet.recovery) return fleet.recovery.endsAtMs;
  const lease = fleet.leaseDeadlines.first();
  const retirementMs = fleet.retirements.first()?.expiresAtMs ?? Infinity;
  return Math.min(lease ? deadlineOf(lease) : Infinity, retirementMs);
}

export function meetDeadlines(tx: Transaction): void {
  const { fleet, nowMs } = tx;
  if (fleet.isFrozen) return;
  for (let met = 0; met < DEADLINES_PER_BATCH && nextDeadline(fleet) <= nowMs; met++) {
    const lease = fleet.leaseDeadlines.first();
    const resource = fleet.retirements.first();
    if (resource && (resource.expiresAtMs ?? Infinity) <= nowMs) retireResource(tx, resource);
    else if (lease) lapse(tx, lease);
  }
}

function lapse(tx: Transaction, lease: LiveLease): void {
  if (lease.phase === "held") {
    const reason = reasonAtDeadline(lease);
    endHold(tx, lease, {
      reason,
      cause: reason === "revoked" ? revocationOf(lease)?.cause : undefined,
    });
  } else if (lease.presence.kind === "away" && lease.presence.abandonAtMs > tx.nowMs) {
    setPresence(tx, lease, { kind: "absent", abandonAtMs: lease.presence.abandonAtMs });
  } else {
    endWait(tx, lease, "abandoned");
  }
}

/** The waiters of a replica that has died keep their places while they reconnect. */
export function detachFromDead(tx: Transaction, isAlive: (member: string) => boolean): void {
  for (const member of tx.fleet.attachments.keys()) {
    if (!isAlive(member)) for (const id of tx.fleet.attachments.get(member)) detach(tx, id, member);
  }
}

/** Nobody could renew or poll during an outage, so each gets time to do so now. */
export function giveGrace(tx: Transaction): void {
  const horizonMs = tx.nowMs + Math.max(tx.timing.graceMs, tx.timing.requestTtlMs);
  const soon: LiveLease[] = [];
  for (const lease of tx.fleet.leaseDeadlines) {
    if (deadlineOf(lease) >= horizonMs) break;
    soon.push(lease);
  }
  for (const lease of soon) {
    if (lease.phase === "held") tx.fleet.leases.put(withGrace(tx, lease));
    else setPresence(tx, lease, away(tx, lease.source));
  }
}

/** Only the TTL is stretched: a revocation or a maximum hold is a promise to someone else. */
export function withGrace({ nowMs, timing }: Transaction, lease: HeldLease): HeldLease {
  const { ttlMs = 0, expiresAtMs = Infinity } = lease;
  const earliestMs = nowMs + Math.min(ttlMs, timing.graceMs);
  return expiresAtMs < earliestMs ? { ...lease, expiresAtMs: earliestMs } : lease;
}
