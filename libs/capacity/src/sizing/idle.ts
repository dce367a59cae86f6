// Needs that are counted in idle nodes or shapes, and so are not packed.
import type { Account } from "./account.ts";
import { atMaxSize } from "./planner.ts";
import type { Demand, NeedKind } from "./types.ts";

/** Takes idle nodes first, then booting ones, then those on order, then new ones. */
export function takeWholeNodes(account: Account, demand: readonly Demand[]): void {
  const { supply } = account;
  const wanted = demand.filter(({ pool, each }) => pool === supply.pool && each === "node");
  if (wanted.length === 0) return;
  const spare = [...supply.active, ...supply.booting]
    .filter((site) => site.empty && supply.isSpare(site))
    .reverse();
  const before = supply.added;
  for (const { ref, count } of wanted) {
    let left = count;
    for (let site; left > 0 && (site = spare.pop() ?? supply.openNext()); left--) {
      supply.taken.add(site);
    }
    book(account, "DEMAND", ref, count, left);
  }
  account.entry("DEMAND").addedNodes += supply.added - before;
}

/** Counts what is still idle once everything else has its place. */
export function keepMinIdle(account: Account): void {
  const { supply } = account;
  const { minIdle } = supply.rules;
  if (minIdle === 0) return;
  const sites = [...supply.active, ...supply.booting, ...supply.opened];
  let idle = sites.reduce((sum, site) => sum + supply.idleShapesOn(site), 0);
  const before = supply.added;
  while (idle < minIdle && supply.openNext()) idle += supply.blueprint.shapesPerNode;
  book(account, "MIN_IDLE", "", minIdle, minIdle - idle);
  account.entry("MIN_IDLE").addedNodes += supply.added - before;
}

function book(account: Account, kind: NeedKind, ref: string, wanted: number, left: number): void {
  const { supply } = account;
  account.entry(kind).wanted += wanted;
  if (left <= 0) return;
  const request =
    kind === "MIN_IDLE" ? supply.snapshot.shape.resources : supply.blueprint.allocatable;
  account.unmet.push({
    kind,
    ref,
    count: left,
    request,
    obstacle: undefined,
    message: atMaxSize(supply),
  });
}
