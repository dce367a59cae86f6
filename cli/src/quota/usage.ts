import type { Quota } from "@paddock/api/quota";
import { amountOf } from "@paddock/resources";
import { percentOf, readable, vectorOf } from "@paddock/words";
import { bar } from "../shared/figures.ts";
import type { Cell } from "../shared/output.ts";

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
