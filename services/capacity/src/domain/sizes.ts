// The record of each pool's size, from which pool.resized is derived.
import { PADDOCK } from "@paddock/runtime/cause";
import type { Registry } from "./registry.ts";
import type { SizeChange } from "./rows.ts";
import { targetKey } from "./targets.ts";
import type { Transaction } from "./transaction.ts";

/** What the store said of a pool just before its target was read. */
export function basisOf(registry: Registry, name: string): string {
  const { target, size } = registry.poolStates.get(name) ?? {};
  const { id, phase } = registry.latestResize(name) ?? {};
  return JSON.stringify([targetKey(target), size, id, phase]);
}

/** Records a target's size, or why it is unknown, unless the store has moved on from `basis`. */
export function recordReading(
  tx: Transaction,
  name: string,
  basis: string,
  reading: { size: number } | { problem: string },
): void {
  const { registry } = tx;
  const state = registry.poolStates.get(name);
  if (!state || registry.openResize(name) || basisOf(registry, name) !== basis) return;
  const targetProblem = "problem" in reading ? reading.problem : undefined;
  if (targetProblem !== state.targetProblem) registry.poolStates.put({ ...state, targetProblem });
  if ("problem" in reading || reading.size === state.size) return;
  if (state.size === undefined) {
    registry.poolStates.put({ ...state, targetProblem, size: reading.size });
    return;
  }
  recordChange(tx, name, {
    from: state.size,
    to: reading.size,
    shapesPerUnit: tx.picture().entries.get(name)?.shapesPerUnit ?? 1,
    reason: "EXTERNAL",
    message: "something else resized the target",
    nodes: [],
    cause: PADDOCK,
  });
}

export function recordChange(tx: Transaction, name: string, change: SizeChange): void {
  const state = tx.registry.poolStates.get(name);
  if (state) tx.registry.poolStates.put({ ...state, size: change.to, resizedAtMs: tx.nowMs });
  const entry = tx.picture().entries.get(name);
  if (entry) tx.emit({ type: "pool.resized", entry, change }, change.cause);
}
