// Standing by while a fleet moves in from Boskos, or out again.
import { giveGrace } from "./deadlines.ts";
import type { Fleet, Migration } from "./fleet.ts";
import { isOwnLease } from "./lease.ts";
import type { Resource } from "./resource.ts";
import { abandonSteps } from "./step-results.ts";
import type { Transaction } from "./transaction.ts";

/** Applies `--leasing-standby` at start. Once an import has run, the flag is left-over and ignored. */
export function startUp(tx: Transaction, wantsStandby: boolean): void {
  const { standby, imported } = tx.fleet.migration;
  if (wantsStandby && !imported && !standby) pause(tx, "awaiting-import");
  if (!wantsStandby && standby === "awaiting-import") resume(tx, {});
}

export function pause(tx: Transaction, standby: NonNullable<Migration["standby"]>): void {
  if (!tx.fleet.onStandby) tx.emit({ entity: "fleet", verb: "paused" });
  abandonSteps(tx);
  tx.fleet.migration = { ...tx.fleet.migration, standby };
}

export function resume(tx: Transaction, migration: Migration): void {
  if (tx.fleet.onStandby) tx.emit({ entity: "fleet", verb: "resumed" });
  tx.fleet.migration = migration;
  tx.stirred.add(undefined);
  for (const type of tx.fleet.typeNames()) tx.shrunk.add(type);
  giveGrace(tx);
}

/** A resource as Boskos should find it, where Paddock's own leases mean nothing. */
export function exported(fleet: Fleet, resource: Resource): Resource {
  if (fleet.offerOn(resource)) return { ...resource, holder: undefined };
  const lease = fleet.leaseOn(resource);
  if (!lease || !isOwnLease(lease)) return resource;
  // Parts rest in a state named after their parent, which is where mason and the cleaner look.
  const state = lease.source.kind === "needs" ? lease.source.parent : lease.state;
  return { ...resource, state, holder: undefined };
}
