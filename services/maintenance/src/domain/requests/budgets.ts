// What the API may do to budgets. Those of the config file are not its to change.
import type { Cause } from "@paddock/runtime/cause";
import { noRoomFor } from "@paddock/runtime/limits";
import type { BudgetConfig } from "../config.ts";
import { type BudgetTerms, deleteBudget, putBudget } from "../controls.ts";
import type { Transaction } from "../ledger.ts";
import { LIMITS } from "../limits.ts";
import type { StoredBudget } from "../rows.ts";
import { refuse, type Refused } from "./refusals.ts";

/** Whether the budget, or its absence, is what the caller last saw. */
export type Precondition = (current: StoredBudget | undefined) => boolean;

export function setBudget(
  tx: Transaction,
  terms: BudgetTerms,
  expected: Precondition,
  configured: readonly BudgetConfig[],
  cause: Cause,
): StoredBudget | Refused {
  const { budgets } = tx.ledger;
  if (configured.some(({ name }) => name === terms.name)) return inConfig(terms.name);
  if (!expected(budgets.get(terms.name))) return changed(terms.name);
  if (!budgets.get(terms.name) && budgets.size >= LIMITS.budgets) {
    const message = noRoomFor(
      "budgets",
      budgets.size + 1,
      LIMITS.budgets,
      "one with group_by covers many domains",
    );
    return refuse("LIMIT_EXCEEDED", message);
  }
  return putBudget(tx, terms, cause);
}

export function removeBudget(
  tx: Transaction,
  name: string,
  expected: Precondition,
  configured: readonly BudgetConfig[],
  cause: Cause,
): StoredBudget | Refused {
  const current = tx.ledger.budgets.get(name);
  if (current && !expected(current)) return changed(name);
  const deleted = deleteBudget(tx, name, cause);
  if (deleted) return deleted;
  if (configured.some((budget) => budget.name === name)) return inConfig(name);
  const message = `there is no budget "${name}": \`paddock maintenance budget list\` lists them`;
  return refuse("BUDGET_NOT_FOUND", message, { budget: name });
}

function changed(name: string): Refused {
  const message = `budget "${name}" has changed since that etag: read it again`;
  return refuse("ETAG_MISMATCH", message, { budget: name });
}

function inConfig(name: string): Refused {
  const message = `budget "${name}" comes from the config file: change it there`;
  return refuse("MANAGED_BY_CONFIG", message, { budget: name });
}
