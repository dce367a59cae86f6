// Which namespaces need a fresh read of the cluster.
import type { Ledger } from "./ledger.ts";
import { isDeleted, type Source, sourceOf } from "./recounting.ts";

export interface Plan {
  readonly reread: Record<Source, Set<string>>;
  /** Those of them that the read counts for the first time. */
  readonly uncounted: Set<string>;
  /** The quotas that wait for no more than that. */
  readonly countingQuotas: readonly string[];
  /** The namespaces that need no longer be followed. */
  readonly unlimited: Set<string>;
}

/** `changed` holds every namespace whose limits or phase may have changed since the last plan. */
export function planCount(ledger: Ledger, changed: Iterable<string>, lapsedByMs: number): Plan {
  const plan = emptyPlan([...ledger.countingQuotas]);
  for (const name of changed) {
    const counted = ledger.namespaces.get(name)?.counted;
    if (!ledger.isLimited(name)) {
      if (counted || ledger.chargesIn(name).size > 0) plan.unlimited.add(name);
    } else if (isDeleted(ledger, name)) {
      for (const charge of ledger.chargesIn(name)) plan.reread[sourceOf(charge)].add(name);
    } else if (!counted) {
      plan.reread.pods.add(name);
      plan.uncounted.add(name);
    }
  }
  for (const charge of ledger.reservedCharges) {
    if ((charge.reserved?.atMs ?? Infinity) > lapsedByMs) continue;
    const { namespace } = charge;
    (ledger.isLimited(namespace) ? plan.reread[sourceOf(charge)] : plan.unlimited).add(namespace);
  }
  return plan;
}

/** Everything that is charged, or could be. It counts and forgets nothing, so it can run alongside. */
export function planResync(ledger: Ledger): Plan {
  const plan = emptyPlan([]);
  for (const { name, counted } of ledger.namespaces.values()) {
    if (!counted && ledger.chargesIn(name).size === 0) continue;
    plan.reread.pods.add(name);
    plan.reread.singletons.add(name);
  }
  return plan;
}

function emptyPlan(countingQuotas: string[]): Plan {
  const reread = { pods: new Set<string>(), singletons: new Set<string>() };
  return { reread, uncounted: new Set(), countingQuotas, unlimited: new Set() };
}
