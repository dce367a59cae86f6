// How a recovery begins and ends.
import { takeOnWord } from "./boskos-reclaiming.ts";
import { finishLeaving, stateAfterUse, withdrawOffer } from "./ending.ts";
import { isOwnLease } from "./lease.ts";
import { isConfirmed, type Recovery } from "./recovery.ts";
import { STATE } from "./states.ts";
import { changeResource } from "./stocking.ts";
import type { Transaction } from "./transaction.ts";

export interface Recovered {
  readonly recovery: Recovery;
  /** How many free resources went to another state. */
  readonly returned: number;
}

/** Follows the store, which says whether it was restored and since when it has served. */
export function followRestore(
  tx: Transaction,
  restored: Omit<Recovery, "endsAtMs">,
  windowMs: number,
): void {
  const { fleet } = tx;
  const { recovery } = fleet;
  if (recovery?.servingSinceMs === restored.servingSinceMs) {
    if (tx.nowMs >= recovery.endsAtMs && !fleet.onStandby)
      finishRecovery(tx, { nothingLost: false });
    return;
  }
  fleet.recoveryTable.put({ ...restored, endsAtMs: restored.servingSinceMs + windowMs });
  if (recovery?.restoredAtMs === restored.restoredAtMs) return;
  tx.emit({ entity: "fleet", verb: "recovering" });
  // The backup may be from an earlier recovery, and who was heard then may have gone since.
  for (const { resource, provenToken } of Array.from(fleet.reclaims.values())) {
    fleet.reclaims.put({ resource, provenToken });
  }
  for (const lease of fleet.leases.values()) {
    if (lease.phase === "waiting") withdrawOffer(tx, lease);
  }
}

/** Undefined if there is no recovery. */
export function finishRecovery(
  tx: Transaction,
  { nothingLost }: { nothingLost: boolean },
): Recovered | undefined {
  const { fleet } = tx;
  const { recovery } = fleet;
  if (!recovery) return undefined;
  if (!nothingLost) seatContenders(tx);
  renewTheSilent(tx, recovery);
  for (const { resource } of fleet.reclaims.values()) fleet.reclaims.delete(resource);
  fleet.recoveryTable.delete("state");
  tx.finishRecovery();
  tx.emit({ entity: "fleet", verb: "recovered" });

  for (const { name } of [...fleet.resources.values()].filter(({ leaving }) => leaving)) {
    const resource = fleet.resources.get(name);
    if (resource && !resource.holder) finishLeaving(tx, resource);
  }
  tx.stirred.add(undefined);
  for (const type of fleet.typeNames()) tx.shrunk.add(type);
  return { recovery, returned: nothingLost ? 0 : returnTheFree(tx) };
}

function seatContenders(tx: Transaction): void {
  for (const { resource: name, contender } of Array.from(tx.fleet.reclaims.values())) {
    const resource = tx.fleet.resources.get(name);
    if (!contender || !resource) continue;
    // A claim and a resource's parts are never renewed, so their silence says nothing.
    const lease = tx.fleet.leaseOn(resource);
    if (!lease || !isOwnLease(lease)) takeOnWord(tx, name, contender);
  }
}

/** The backup knows of no later renewal either, and each was a promise of a whole TTL. */
function renewTheSilent({ fleet }: Transaction, { servingSinceMs }: Recovery): void {
  for (const lease of fleet.leases.values()) {
    if (lease.phase !== "held" || lease.ttlMs === undefined || isConfirmed(fleet, lease)) continue;
    const expiresAtMs = servingSinceMs + lease.ttlMs;
    if (expiresAtMs > (lease.expiresAtMs ?? 0)) fleet.leases.put({ ...lease, expiresAtMs });
  }
}

/** Each may have been used and given back since the backup. */
function returnTheFree(tx: Transaction): number {
  let returned = 0;
  for (const resource of tx.fleet.resources.values()) {
    if (resource.holder || resource.state !== STATE.free) continue;
    const state = stateAfterUse(tx.fleet, resource);
    if (state === STATE.free) continue;
    changeResource(tx, resource, { state });
    returned++;
  }
  return returned;
}
