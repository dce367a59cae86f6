import { type Blocker as BlockerMessage, durationFromMs } from "@paddock/api/common";
import type * as api from "@paddock/api/graph";
import type { Member, ObjectSet } from "../domain/inventory.ts";
import type { Ledger } from "../domain/ledger.ts";
import { ownersOf } from "../domain/ownership.ts";
import type { Preview } from "../domain/preview.ts";
import { type Blocker, fieldManager, type Outcome, type Run, type Vertex } from "../domain/run.ts";
import { actionOf, type Step } from "../domain/step.ts";

const dateOf = (ms: number | undefined): Date | undefined =>
  ms === undefined ? undefined : new Date(ms);

function blockerMessage(blocker: Blocker | undefined): BlockerMessage | undefined {
  return blocker && { ...blocker, ref: blocker.ref ?? "" };
}

function outcomeMessage(outcome: Outcome | undefined): api.Outcome {
  return `OUTCOME_${outcome ?? "UNSPECIFIED"}`;
}

export function runMessage(run: Run, blocker?: Blocker): api.Run {
  const { wait, timeoutMs, ...options } = run.options;
  return {
    id: run.id,
    name: run.name,
    kind: `RUN_KIND_${run.kind}`,
    state: `RUN_STATE_${run.state === "RUNNING" && run.cancelledBy ? "CANCELLING" : run.state}`,
    caller: run.caller,
    options: {
      ...options,
      runAs: options.runAs,
      owners: ownersOf(run),
      readers: options.readers ?? [],
      noWait: !wait,
      timeout: durationFromMs(timeoutMs),
    },
    progress: run.progress,
    blocker: blockerMessage(blocker),
    failure: run.failure,
    warnings: run.warnings,
    cancelledBy: run.cancelledBy?.caller,
    resumes: run.resumes,
    createTime: dateOf(run.createdAtMs),
    startTime: dateOf(run.startedAtMs),
    endTime: dateOf(run.endedAtMs),
  };
}

export function vertexMessage(vertex: Vertex): api.Vertex {
  return {
    index: vertex.index,
    id: vertex.id,
    object: vertex.ref,
    action: `ACTION_${vertex.action}`,
    source: vertex.source,
    state: `VERTEX_STATE_${vertex.state}`,
    outcome: outcomeMessage(vertex.outcome),
    blocker: blockerMessage(vertex.blocker),
    failure: vertex.failure,
    note: vertex.note ?? "",
    uid: vertex.uid ?? "",
    resourceVersion: vertex.resourceVersion ?? "",
    attempts: vertex.attempts,
    startTime: dateOf(vertex.startedAtMs),
    endTime: dateOf(vertex.endedAtMs),
  };
}

export function setMessage({ inventory, runs }: Ledger, set: ObjectSet): api.ObjectSet {
  const { name, lastRun } = set;
  return {
    name,
    objects: inventory.count(name),
    lastRun: runMessage(runs.get(lastRun.id) ?? lastRun),
    fieldManager: fieldManager(name),
    owners: ownersOf(lastRun),
    createTime: dateOf(set.createdAtMs),
  };
}

export function memberMessage({ ref, applied, leaving }: Member): api.SetObject {
  return { object: ref, uid: applied?.uid ?? "", leaving: leaving ?? false };
}

export function changeMessage(step: Step, preview: Preview, diff: string): api.Change {
  return {
    id: step.id,
    object: step.ref,
    action: `ACTION_${actionOf(step)}`,
    source: step.source,
    outcome: outcomeMessage(preview.outcome),
    diff,
    failure: preview.failure,
    note: preview.note ?? "",
  };
}
