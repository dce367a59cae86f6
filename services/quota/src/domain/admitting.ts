import { EMPTY_VECTOR, type PodLike, subtractToZero, type Vector } from "@paddock/resources";
import { observe, reserve, type Sighting } from "./charging.ts";
import { enforce, exceeded, type Pending, pendingFor, undeclared } from "./judging.ts";
import { usageOf } from "./resources.ts";
import type { QuotaRow, Violation } from "./rows.ts";
import { inScope, isScoped } from "./scopes.ts";
import type { Transaction } from "./transaction.ts";
import { EVERYTHING } from "./tree.ts";

/** A write that the API server is about to make: a new pod, a resize, or a singleton's new count. */
export interface Admission {
  readonly user: string;
  readonly wanted: Sighting;
  /** What it would replace. */
  readonly stored?: Sighting | undefined;
  /** A new pod, whose containers must declare what is limited. */
  readonly newPod?: PodLike | undefined;
}

export type Outcome =
  | { readonly kind: "admitted"; readonly audited: readonly Violation[] }
  | { readonly kind: "denied"; readonly violation: Violation }
  | { readonly kind: "pending"; readonly pending: Pending };

export function grows({ wanted, stored }: Admission): boolean {
  const growth = subtractToZero(usageOf(wanted.amounts), usageOf(stored?.amounts));
  return [...growth.values()].some((milli) => milli > 0n);
}

/** Checks a write against every quota over its namespace and, if it may go ahead, charges it. */
export function admit(tx: Transaction, admission: Admission): Outcome {
  const { ledger } = tx;
  const { user, wanted, stored, newPod } = admission;
  const { namespace, traits } = wanted;
  const pending = pendingFor(ledger, namespace);
  if (pending) return { kind: "pending", pending };
  const quotas = ledger.quotasOver(namespace).filter((quota) => inScope(quota, traits));

  // The stored object is a view like any other, and is often newer than the informer's.
  if (stored) observe(tx, stored);
  const growthIn = growthOf(tx, admission);
  const violations = quotas.flatMap(
    (quota) =>
      (newPod && undeclared(quota, newPod)) ?? exceeded(ledger, quota, growthIn(quota)) ?? [],
  );
  const subject = traits === undefined ? "objects" : `pod/${wanted.name}`;
  const violation = enforce(tx, { namespace, subject, user }, violations);
  if (violation) return { kind: "denied", violation };
  // Even under no quota: one may arrive before the write does.
  reserve(tx, wanted, wanted.amounts, stored?.version ?? "");
  return { kind: "admitted", audited: violations };
}

/** What a quota would be charged beyond what it already is, of the resources that the write raises. */
function growthOf({ ledger }: Transaction, { wanted, stored }: Admission) {
  const before = usageOf(stored?.amounts);
  const raised = new Map(
    [...usageOf(wanted.amounts)].filter(
      ([resource, milli]) => milli > (before.get(resource) ?? 0n),
    ),
  );
  const charged = ledger.chargedTo(wanted);
  return (quota: QuotaRow): Vector => {
    const tally = isScoped(quota) ? (wanted.traits ?? "") : EVERYTHING;
    return subtractToZero(raised, charged.get(tally) ?? EMPTY_VECTOR);
  };
}
