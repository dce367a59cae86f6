import type { Quota } from "@paddock/api/quota";
import { amountOf } from "@paddock/resources";
import { bar, percentOf, type Quantities, short, vectorOf } from "../shared/figures.ts";
import type { Cell } from "../shared/output.ts";

const LONGEST_EXACT_AMOUNT = 6;
const STATES: Partial<Record<Quota["state"], string>> = {
  QUOTA_STATE_COUNTING: "counting",
  QUOTA_STATE_RETAINED: "deleted, but still binds",
};

/** Unlike an empty cell, it is not drawn as a dash. */
export const BLANK = " ";
export const USAGE_HEADER = ["RESOURCE", "USED", "LIMIT", "USE"];

/** A row under {@link USAGE_HEADER} for each limit. */
export function usageRows({ hard, used }: Quota): Cell[][] {
  const [limits, usage] = [vectorOf(hard), vectorOf(used)];
  return [...limits.keys()].sort().map((resource) => {
    const [whole, taken] = [amountOf(limits, resource), amountOf(usage, resource)];
    const drawn = bar({ whole, free: whole > taken ? whole - taken : 0n });
    const share = percentOf(taken, whole) ?? "none allowed";
    return [resource, readable(resource, used[resource]), hard[resource], `${drawn} ${share}`];
  });
}

/** The same after a column for the quota's title. One with no limits still gets a row. */
export function titledRows(title: string, quota: Quota): Cell[][] {
  const rows = usageRows(quota).map((row, at) => [at === 0 ? title : BLANK, ...row]);
  return rows.length > 0 ? rows : [[title, "(no limits)"]];
}

/** Exact where that is short. A sum of `300M` and `1Gi` is exact only in bytes. */
export function readable(resource: string, quantity = "0"): string {
  if (quantity.length <= LONGEST_EXACT_AMOUNT) return quantity;
  return short(resource, amountOf(vectorOf({ [resource]: quantity }), resource));
}

/** Its name, and whatever keeps it from simply limiting everything. */
export function titleOf({ name, scopes, scopeSelector, audit, state }: Quota): string {
  const selected = scopeSelector.map(({ scopeName, operator, values }) =>
    [scopeName, operator, values.join(",")].join(" ").trim(),
  );
  const remarks = [...scopes, ...selected, audit && "audit", STATES[state]].filter(Boolean);
  return remarks.length === 0 ? name : `${name} (${remarks.join("; ")})`;
}

export function listAmounts(amounts: Quantities): string {
  return Object.entries(amounts)
    .map(([resource, quantity]) => `${resource}=${readable(resource, quantity)}`)
    .sort()
    .join(", ");
}
