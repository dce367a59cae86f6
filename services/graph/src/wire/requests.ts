import { durationToMs } from "@paddock/api/common";
import type * as api from "@paddock/api/graph";
import type { VertexInput } from "../domain/graph.ts";
import type { RunOptions, VertexState } from "../domain/run.ts";
import type { GraphAction, Propagation } from "../domain/step.ts";

const DEFAULT_TIMEOUT_MS = 5 * 60_000;
const DEFAULT_CONCURRENCY = 32;

const PROPAGATIONS: Partial<Record<api.Propagation, Propagation>> = {
  PROPAGATION_FOREGROUND: "Foreground",
  PROPAGATION_ORPHAN: "Orphan",
};

export function runOptions(given: api.RunOptions | undefined): RunOptions {
  return {
    wait: !given?.noWait,
    timeoutMs: given?.timeout ? durationToMs(given.timeout) : DEFAULT_TIMEOUT_MS,
    concurrency: given?.concurrency || DEFAULT_CONCURRENCY,
    forceConflicts: given?.forceConflicts ?? false,
    recreate: given?.recreate ?? false,
    runAs: given?.runAs,
    owners: given?.owners,
    readers: given?.readers,
  };
}

/** Validation has narrowed the enums. */
export function vertexInput(vertex: api.GraphVertex, index: number): VertexInput {
  return {
    ...vertex,
    id: vertex.id || `${index}`,
    action: vertex.action.replace("ACTION_", "") as GraphAction,
    propagation: PROPAGATIONS[vertex.propagation] ?? "Background",
  };
}

export function vertexState(state: api.VertexState): VertexState {
  return state.replace("VERTEX_STATE_", "") as VertexState;
}
