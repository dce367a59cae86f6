import { serveClaims } from "./claims.ts";
import { reconcile } from "./dynamic.ts";
import { endWait } from "./ending.ts";
import { whyNever } from "./feasibility.ts";
import { award } from "./offers.ts";
import { readyWaiters } from "./scheduler.ts";
import { writeResource } from "./stocking.ts";
import type { Transaction } from "./transaction.ts";

/**
 * Follows every decision, and carries out what it made possible or necessary. So between decisions
 * no dynamic type is out of bounds, and no attached waiter could be granted.
 */
export function settle(tx: Transaction): void {
  const { fleet, stirred, shrunk } = tx;
  if (fleet.isFrozen) return;
  while (stirred.size > 0 || shrunk.size > 0) {
    serveClaims(tx);
    const changed: (string | undefined)[] = [];
    // First, so that nothing is granted that should be retired. A type that is stirred again, as
    // when a retired resource gives back its parts, comes round again.
    for (const type of stirred) {
      stirred.delete(type);
      changed.push(type);
      for (const name of type === undefined ? fleet.typeNames() : [type]) {
        const dynamicType = fleet.dynamicTypes.get(name);
        if (dynamicType) reconcile(tx, dynamicType);
      }
    }
    if (shrunk.size > 0) dropHopeless(tx);
    // What was just retired may have given back a claimed part.
    serveClaims(tx);
    const ready = fleet.queue.size > 0 ? readyWaiters(fleet, changed) : [];
    for (const { lease, resources } of ready) award(tx, lease, resources, { cause: lease });
  }
}

/** A waiter that can never be granted would otherwise keep others from what it could use. */
function dropHopeless(tx: Transaction): void {
  for (const { clauses, waiters } of tx.fleet.queue.linesFor(tx.shrunk)) {
    if (!whyNever(tx.fleet, clauses)) continue;
    for (const waiter of Array.from(waiters)) {
      endWait(tx, waiter, "unsatisfiable");
      // Its set-up is due again, and will record why it cannot have its parts.
      const { source } = waiter;
      if (source.kind === "needs") writeResource(tx, tx.fleet.resource(source.parent), {});
    }
  }
  tx.shrunk.clear();
}
