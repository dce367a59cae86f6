import { Budget } from "@paddock/api/maintenance";
import { type MaintenanceClient, pages } from "@paddock/client";
import { collect, PAGE_SIZE } from "@paddock/client/calls";
import { UsageError } from "@paddock/runtime/errors";
import { withPaddock } from "../shared/connect.ts";
import { print, printable } from "../shared/output.ts";
import { budgetTable } from "./describe.ts";
import type { Options } from "./options.ts";

type Terms = Partial<Pick<Budget, "selector" | "groupBy" | "maxUnavailable" | "maxDomains">>;

export function allBudgets(maintenance: MaintenanceClient): Promise<Budget[]> {
  return collect(pages(maintenance.listBudgets, { pageSize: PAGE_SIZE }), (page) => page.budgets);
}

export async function setBudget(name: string, options: Options & Terms): Promise<void> {
  const { selector, groupBy, maxUnavailable, maxDomains } = options;
  if (maxUnavailable === undefined && maxDomains === undefined) {
    throw new UsageError("give --max-unavailable, --max-domains or both");
  }
  if (maxDomains !== undefined && groupBy === undefined) {
    throw new UsageError("--max-domains needs --group-by, the label whose values are the domains");
  }
  const { budget = Budget.create() } = await withPaddock(options, ({ maintenance }) =>
    maintenance.putBudget({ budget: { name, selector, groupBy, maxUnavailable, maxDomains } }),
  );
  print(options.output, Budget.toJSON(budget), () => budgetTable([budget]));
}

export async function listBudgets(options: Options): Promise<void> {
  const budgets = await withPaddock(options, ({ maintenance }) => allBudgets(maintenance));
  print(
    options.output,
    budgets.map((budget) => Budget.toJSON(budget)),
    () => budgetTable(budgets),
  );
}

export async function deleteBudget(name: string, options: Options): Promise<void> {
  await withPaddock(options, ({ maintenance }) => maintenance.deleteBudget({ name }));
  print(options.output, { name }, () => printable(`Deleted budget ${name}.`));
}
