import type { Quota } from "@paddock/api/quota";
import { amountOf } from "@paddock/resources";
import { bar, percentOf, vectorOf } from "../shared/figures.ts";
import type { Cell } from "../shared/output.ts";

const STATES: Partial<Record<Quota["state"], string>> = {
  QUOTA_STATE_COUNTING: "counting",
  QUOTA_STATE_RETAINED: "deleted, but still binds",
};

export const USAGE_HEADER = ["RESOURCE", "USED", "LIMIT", "USE"];

/** A row under {@link USAGE_HEADER} for each limit. */
export function usageRows({ hard, used }: Quota): Cell[][] {
  const [limits, usage] = [vectorOf(hard), vectorOf(used)];
  return [...limits.keys()].sort().map((resource) => {
    const [allocatable, requested] = [amountOf(limits, resource), amountOf(usage, resource)];
    const free = allocatable > requested ? allocatable - requested : 0n;
    const drawn = bar({ whole: allocatable, free });
    const share = percentOf(requested, allocatable) ?? "none allowed";
    return [resource, used[resource] ?? "0", hard[resource], `${drawn} ${share}`];
  });
}

/** Its name, and whatever keeps it from simply limiting everything. */
export function titleOf({ name, scopes, scopeSelector, audit, state }: Quota): string {
  const selected = scopeSelector.map(({ scopeName, operator, values }) =>
    [scopeName, operator, values.join(",")].join(" ").trim(),
  );
  const remarks = [...scopes, ...selected, audit && "audit", STATES[state]].filter(Boolean);
  return remarks.length === 0 ? name : `${name} (${remarks.join("; ")})`;
}

export function listAmounts(amounts: Readonly<Record<string, string>>): string {
  return Object.entries(amounts)
    .map((entry) => entry.join("="))
    .sort()
    .join(", ");
}
