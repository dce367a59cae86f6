import type { Ledger } from "./ledger.ts";
import { LIMITS, SHARE } from "./limits.ts";
import { refuse, type Refused } from "./refusals.ts";
import type { Run } from "./run.ts";

/** Why one more run cannot be queued. */
export function whyNoRoom(ledger: Ledger, run: Run): Refused | undefined {
  const unfinished = [...ledger.runs.values()];
  const own = run.rationed ? unfinished.filter((each) => sameCaller(each, run)) : [];
  const namesakes = unfinished.filter(({ name }) => name !== "" && name === run.name);
  const queueFull = (which: string): Refused =>
    refuse("QUEUE_FULL", `too many ${which} are unfinished: wait, or cancel some`);
  if (namesakes.length >= LIMITS.unfinishedRunsPerName) {
    return queueFull(`runs named "${run.name}"`);
  }
  if (own.length >= SHARE.unfinishedRuns) return queueFull("of your runs");
  if (unfinished.length >= LIMITS.unfinishedRuns) return queueFull("runs");
  if (run.newObjects === 0) return undefined;

  const promised = (runs: Run[]): number =>
    runs.reduce((sum, { newObjects }) => sum + newObjects, run.newObjects);
  const inventoryFull = (whose: string, most: number): Refused =>
    refuse("LIMIT_EXCEEDED", `${whose} sets together may hold ${most} objects: delete some`);
  if (ledger.inventory.size + promised(unfinished) > LIMITS.inventoryObjects) {
    return inventoryFull("all", LIMITS.inventoryObjects);
  }
  // Counting a caller's objects takes a pass over every set, which a small inventory spares.
  const left = SHARE.inventoryObjects - promised(own);
  const exceeds = run.rationed && ledger.inventory.size > left && heldBy(ledger, run) > left;
  return exceeds ? inventoryFull("one caller's", SHARE.inventoryObjects) : undefined;
}

function sameCaller(a: Run, b: Run): boolean {
  return a.caller.name === b.caller.name;
}

/** A set counts against whoever last ran it. */
function heldBy({ inventory }: Ledger, run: Run): number {
  let objects = 0;
  for (const { name, lastRun } of inventory.sets.values()) {
    if (sameCaller(lastRun, run)) objects += inventory.count(name);
  }
  return objects;
}
