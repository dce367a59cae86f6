import { noRoomFor } from "@paddock/runtime/limits";
import type { Ledger } from "./ledger.ts";
import { LIMITS, SHARE } from "./limits.ts";
import { refuse, type Refused } from "./refusals.ts";
import type { Run } from "./run.ts";

/** Why one more run cannot be queued. */
export function whyNoRoom(ledger: Ledger, run: Run): Refused | undefined {
  const unfinished = [...ledger.runs.values()];
  const own = run.rationed ? unfinished.filter((each) => sameCaller(each, run)) : [];
  const namesakes = unfinished.filter(({ name }) => name !== "" && name === run.name);
  const full =
    queueFull(`runs named "${run.name}"`, namesakes, LIMITS.unfinishedRunsPerName) ??
    queueFull("runs of yours", own, SHARE.unfinishedRuns) ??
    queueFull("runs", unfinished, LIMITS.unfinishedRuns);
  if (full) return full;
  if (run.newObjects === 0) return undefined;

  const promised = (runs: Run[]): number =>
    runs.reduce((sum, { newObjects }) => sum + newObjects, run.newObjects);
  const total = ledger.inventory.size + promised(unfinished);
  if (total > LIMITS.inventoryObjects) return inventoryFull("all", total, LIMITS.inventoryObjects);
  // Counting a caller's objects takes a pass over every set, which a small inventory spares.
  if (!run.rationed || ledger.inventory.size + promised(own) <= SHARE.inventoryObjects)
    return undefined;
  const held = heldBy(ledger, run) + promised(own);
  return held > SHARE.inventoryObjects
    ? inventoryFull("your", held, SHARE.inventoryObjects)
    : undefined;
}

function queueFull(which: string, runs: readonly Run[], most: number): Refused | undefined {
  if (runs.length < most) return undefined;
  const message = noRoomFor(`unfinished ${which}`, runs.length + 1, most, "wait, or cancel some");
  return refuse("QUEUE_FULL", message);
}

function inventoryFull(whose: string, total: number, most: number): Refused {
  return refuse(
    "LIMIT_EXCEEDED",
    noRoomFor(`objects in ${whose} sets`, total, most, "delete some"),
  );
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
