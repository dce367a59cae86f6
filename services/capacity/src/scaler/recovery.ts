import type { Term } from "@paddock/store";
import type { Backends } from "../backends.ts";
import { beginRecovery, endRecovery } from "../domain/recovery.ts";

/**
 * Takes a restored store a step further, and returns when the next is due. Only time with a fresh
 * view counts, since no pin can be put back without one.
 */
export async function recover(
  backends: Backends,
  { term }: Term,
  freshSinceMs: number,
): Promise<number> {
  const { store, clock, log, settings } = backends;
  const { recovery } = store.core;
  if (!recovery) return Infinity;
  const endsAtMs = Math.max(recovery.servingSinceMs, freshSinceMs) + settings.capacityRecovery;
  if (store.awaitsComparison) {
    await store.maintain((tx) => beginRecovery(tx, recovery.restoredAtMs), { term });
    const until = new Date(endsAtMs).toISOString();
    log.warn({ until }, "the store was restored: lease taints stay, and no pool shrinks, for now");
    return endsAtMs;
  }
  if (clock.now() < endsAtMs) return endsAtMs;
  await store.maintain(endRecovery, { term });
  log.info("the recovery from a restore has ended");
  return Infinity;
}
