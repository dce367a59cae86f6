import { reconcile } from "./dynamic.ts";
import { endWait } from "./ending.ts";
import { whyNever } from "./feasibility.ts";
import { grant } from "./granting.ts";
import { readyWaiters } from "./scheduler.ts";
import type { Transaction } from "./transaction.ts";

/**
 * Follows every decision, and carries out what it made possible or necessary. So between decisions
 * no dynamic type is out of bounds, and no attached waiter could be granted.
 */
export function settle(tx: Transaction): void {
  const { fleet, stirred, shrunk } = tx;
  if (fleet.onStandby) return;
  while (stirred.size > 0 || shrunk.size > 0) {
    // First, so that nothing is granted that should be retired.
    for (const type of stirred.has(undefined) ? fleet.typeNames() : stirred) {
      const dynamicType = fleet.dynamicTypes.get(type ?? "");
      if (dynamicType) reconcile(tx, dynamicType);
    }
    if (shrunk.size > 0) dropHopeless(tx);
    const ready = fleet.queue.size > 0 ? readyWaiters(fleet, stirred) : [];
    stirred.clear();
    for (const { lease, resources } of ready) grant(tx, lease, resources, { cause: lease });
  }
}

/** A waiter that can never be granted would otherwise keep others from what it could use. */
function dropHopeless(tx: Transaction): void {
  for (const { clauses, waiters } of tx.fleet.queue.linesFor(tx.shrunk)) {
    if (!whyNever(tx.fleet, clauses)) continue;
    for (const waiter of Array.from(waiters)) endWait(tx, waiter, "unsatisfiable");
  }
  tx.shrunk.clear();
}
