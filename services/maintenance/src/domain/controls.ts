// What an operator sets for the whole fleet: the freeze, and budgets.
import type { Blocker, Cause } from "@paddock/runtime/cause";
import type { Ledger, Transaction } from "./ledger.ts";
import type { Freeze, StoredBudget } from "./rows.ts";
import { storedSelector } from "./selectors.ts";

/** Stops every admission. Drains that have begun go on, and nodes still come back. */
export function freezeFleet(tx: Transaction, reason: string, cause: Cause): Freeze {
  const { fleet, switches } = tx.ledger;
  if (fleet.freeze?.reason === reason) return fleet.freeze;
  const freeze = { reason, caller: cause.caller, atMs: tx.nowMs };
  switches.put({ ...fleet, freeze });
  tx.emit({ kind: "fleet", verb: "frozen", freeze, cause });
  return freeze;
}

/** Returns whether the fleet was frozen. */
export function resumeFleet(tx: Transaction, cause: Cause): boolean {
  const { freeze, ...rest } = tx.ledger.fleet;
  if (!freeze) return false;
  tx.ledger.switches.put(rest);
  tx.emit({ kind: "fleet", verb: "resumed", freeze, cause });
  return true;
}

export function freezeBlocker({ fleet: { freeze } }: Ledger): Blocker | undefined {
  if (!freeze) return undefined;
  const why = freeze.reason === "" ? "" : ` (${freeze.reason})`;
  const message = `${freeze.caller.name} froze the fleet${why}: \`paddock maintenance resume\` lifts that`;
  return { reason: "FROZEN", message, ref: "fleet/freeze" };
}

export type BudgetTerms = Omit<StoredBudget, "caller" | "updatedAtMs">;

/** Nodes that are out already stay out, even if they now exceed it. */
export function putBudget(tx: Transaction, terms: BudgetTerms, cause: Cause): StoredBudget {
  // Throws now, and not in every admission from now on.
  storedSelector(terms.selector);
  const before = tx.ledger.budgets.get(terms.name);
  if (before && termsText(before) === termsText(terms)) return before;
  const budget = { ...terms, caller: cause.caller, updatedAtMs: tx.nowMs };
  tx.ledger.budgets.put(budget);
  tx.emit({ kind: "budget", verb: before ? "updated" : "created", budget, cause });
  return budget;
}

/** Returns the budget, if there was one. */
export function deleteBudget(
  tx: Transaction,
  name: string,
  cause: Cause,
): StoredBudget | undefined {
  const budget = tx.ledger.budgets.get(name);
  if (!budget) return undefined;
  tx.ledger.budgets.delete(name);
  tx.emit({ kind: "budget", verb: "deleted", budget, cause });
  return budget;
}

function termsText({ selector, groupBy, max, maxDomains }: BudgetTerms): string {
  return JSON.stringify([selector, groupBy, max, maxDomains]);
}
