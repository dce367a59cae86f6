// What a store that was loaded from a backup cannot know.
import type { ObjectMeta } from "@paddock/kube/objects";
import type { Inventory } from "./inventory.ts";
import type { Transaction } from "./ledger.ts";
import { finishRun } from "./lifecycle.ts";
import { type Failure, type Run, setOfManager } from "./run.ts";

const RESTORED: Failure = {
  reason: "RESTORED",
  message: "a restored backup held it as unfinished, and it may be out of date: send it again",
  vertex: "",
};

/** Any of its runs may have ended since, and resuming it would undo those that came after. */
export function recover(tx: Transaction): Run[] {
  tx.ledger.inventory.restoredAt(tx.nowMs);
  return tx.ledger.queue().map((run) => finishRun(tx, run, [], RESTORED));
}

/** The sets that applied an object before the last restore, and may have it though no row says so. */
export function possibleHolders(
  inventory: Inventory,
  { managedFields = [] }: ObjectMeta,
): string[] {
  const { restoredAtMs } = inventory;
  if (restoredAtMs === undefined) return [];
  return managedFields.flatMap(({ manager = "", operation, time = "" }) => {
    const set = operation === "Apply" ? setOfManager(manager) : undefined;
    // An entry may have no time, and then it is not known to be later.
    const later = Date.parse(time) > restoredAtMs;
    return set !== undefined && !later && inventory.isBehind(set) ? [set] : [];
  });
}
