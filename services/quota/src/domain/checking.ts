import {
  addVectors,
  EMPTY_VECTOR,
  type PodLike,
  scaleVector,
  type Vector,
  withoutZeros,
} from "@paddock/resources";
import { exceeded, holdsUp, type Pending, undeclared } from "./judging.ts";
import type { Ledger } from "./ledger.ts";
import { podCost } from "./pods.ts";
import { isDeleted } from "./recounting.ts";
import { remainingOf } from "./reports.ts";
import { amountFor } from "./resources.ts";
import type { QuotaRow, Violation } from "./rows.ts";
import { inScope, isScoped } from "./scopes.ts";

/** Something that a user means to create or claim. */
export interface Wish {
  /** Empty for what belongs to none. */
  readonly namespace: string;
  /** Beside its pods. */
  readonly usage: Vector;
  readonly pods?: { readonly pod: PodLike; readonly count: number };
}

export interface Checked {
  readonly requested: Vector;
  readonly pods: number;
  readonly fittingPods: number;
}

export interface Verdict {
  readonly wishes: Checked[];
  readonly violations: Violation[];
  /** What would stop them: the first violation that is enforced, unless the ledger cannot say. */
  readonly obstacle: Pending | Violation | undefined;
}

/** What the wishes so far would add to each quota, and what else it has against them. */
type Sums = Map<QuotaRow, { growth: Vector; undeclared?: Violation | undefined }>;

/**
 * Whether the wishes would all be admitted, one after the other. It changes nothing. `planned` has
 * the namespaces that would be created with them, each with its parent or an empty name.
 */
export function check(
  ledger: Ledger,
  wishes: readonly Wish[],
  nowMs: number,
  planned: ReadonlyMap<string, string> = new Map(),
): Verdict {
  const sums: Sums = new Map();
  let pending: Pending | undefined;
  const checked = wishes.map((wish) => {
    const namespace = nearestExisting(ledger, wish.namespace, planned);
    const result = add(ledger, sums, { ...wish, namespace }, nowMs);
    if (namespace) pending ??= holdsUp(ledger, namespace, result.requested);
    return result;
  });
  const violations = [...sums].flatMap(([quota, sum]) =>
    [sum.undeclared, exceeded(ledger, quota, sum.growth)].filter((each) => each !== undefined),
  );
  const obstacle = pending ?? violations.find(({ enforced }) => enforced);
  return { wishes: checked, violations, obstacle };
}

/** A new namespace has no quota of its own, so it is bound just as its parent is. */
function nearestExisting(ledger: Ledger, namespace: string, planned: ReadonlyMap<string, string>) {
  let name = namespace;
  // Counting the steps ends a cycle.
  for (let left = planned.size; left > 0 && isDeleted(ledger, name); left--) {
    name = planned.get(name) ?? name;
  }
  return name;
}

function add(ledger: Ledger, sums: Sums, { namespace, usage, pods }: Wish, nowMs: number): Checked {
  const count = pods?.count ?? 0;
  const cost = pods && podCost(pods.pod, nowMs);
  const ofPods = scaleVector(cost?.usage ?? EMPTY_VECTOR, count);
  let fittingPods = count;
  for (const quota of ledger.quotasOver(namespace)) {
    const sum = sums.get(quota) ?? { growth: EMPTY_VECTOR };
    sums.set(quota, sum);
    if (!isScoped(quota)) sum.growth = addVectors(sum.growth, usage);
    if (!pods || !cost || count === 0 || !inScope(quota, cost.traits)) continue;

    const lacking = undeclared(quota, pods.pod);
    const room = lacking ? 0 : roomFor(cost.usage, remainingOf(ledger, quota), sum.growth);
    if (!quota.audit) fittingPods = Math.min(fittingPods, room);
    sum.undeclared ??= lacking;
    sum.growth = addVectors(sum.growth, ofPods);
  }
  return { requested: withoutZeros(addVectors(usage, ofPods)), pods: count, fittingPods };
}

function roomFor(pod: Vector, remaining: Vector, taken: Vector): number {
  let room = Infinity;
  for (const [resource, milli] of remaining) {
    const each = amountFor(pod, resource);
    if (each > 0n) room = Math.min(room, Number((milli - amountFor(taken, resource)) / each));
  }
  return Math.max(0, room);
}
