// A run's life, from the queue to the history, and what each stage does to its set.
import { sameJson } from "@paddock/kube/json";
import type { Cause } from "@paddock/runtime/cause";
import { type Applied, pruneSteps, warningsAbout } from "./inventory.ts";
import type { Transaction, VertexChange } from "./ledger.ts";
import { ownersFor, type Standing } from "./ownership.ts";
import type { Order } from "./plan.ts";
import { isRefused, type Refused, setNotFound } from "./refusals.ts";
import { whyNoRoom } from "./room.ts";
import { advance, type Failure, NO_PROGRESS, type Run } from "./run.ts";
import type { ApplyStep, PruneStep, Work } from "./step.ts";

export interface Submission
  extends Cause, Pick<Run, "id" | "name" | "cluster" | "options" | "warnings" | "inputBytes"> {
  readonly work: Work;
  readonly allowMissing: boolean;
  readonly standing: Standing;
}

export function queueRun(tx: Transaction, submission: Submission): Run | Refused {
  const { work, allowMissing, standing, ...given } = submission;
  const { runs, inventory } = tx.ledger;
  const { name, options } = given;
  const owners = ownersFor(tx.ledger, standing, name, options.owners);
  if (isRefused(owners)) return owners;
  const exists =
    inventory.sets.get(name) ??
    [...runs.values()].find((run) => run.name === name && run.kind === "APPLY");
  if (work.kind === "DELETE" && !exists && !allowMissing) return setNotFound(name);

  const newObjects =
    work.kind === "APPLY" ? work.steps.filter(({ id }) => !inventory.get(name, id)).length : 0;
  const run: Run = {
    ...given,
    options: { ...options, owners },
    warnings: [...given.warnings, ...warningsAbout(inventory, name, work)],
    rationed: !standing.manages && !options.runAs,
    number: tx.nextNumber(),
    kind: work.kind,
    state: "QUEUED",
    newObjects,
    progress: NO_PROGRESS,
    changes: 0,
    resumes: 0,
    createdAtMs: tx.nowMs,
  };
  const full = whyNoRoom(tx.ledger, run);
  if (full) return full;
  runs.put(run);
  tx.emit("queued", run);
  return run;
}

/**
 * Starts or resumes a run, and gives what it must prune. That is the same each time, since the
 * inventory loses nothing until the run ends.
 */
export function startRun(
  tx: Transaction,
  queued: Run,
  work: Work,
): { run: Run; pruning: PruneStep[] } {
  const { runs, inventory } = tx.ledger;
  const { name, startedAtMs = tx.nowMs } = queued;
  const steps = work.kind === "DELETE" ? [] : work.steps;
  const pruning = work.kind === "GRAPH" ? [] : pruneSteps(inventory.members(name), steps);
  const resumed = queued.state === "RUNNING";
  const run: Run = {
    ...queued,
    state: "RUNNING",
    startedAtMs,
    newObjects: 0,
    resumes: queued.resumes + Number(resumed),
    progress: { ...queued.progress, total: steps.length + pruning.length },
  };
  runs.put(run);
  tx.emit(resumed ? "resumed" : "started", run);

  const set = inventory.sets.get(name);
  if (work.kind === "APPLY" || (set && work.kind === "DELETE")) {
    inventory.sets.put({ name, createdAtMs: set?.createdAtMs ?? tx.nowMs, lastRun: run });
  }
  if (work.kind === "APPLY") for (const step of work.steps) enrol(tx, run, step);
  for (const { id } of pruning) {
    const member = inventory.get(name, id);
    if (member && !member.leaving) inventory.put({ ...member, leaving: true });
  }
  return { run, pruning };
}

function enrol({ ledger }: Transaction, run: Run, { id, ref, facts }: ApplyStep): void {
  const set = run.name;
  const known = ledger.inventory.get(set, id);
  const applied = known?.applied;
  const member = { set, id, ref, facts, applied, cluster: applied ? undefined : run.cluster };
  if (known && applied && !known.leaving && sameJson(known.ref, ref)) {
    if (JSON.stringify(known.facts) === JSON.stringify(facts)) return;
  }
  ledger.inventory.put(member);
}

export interface Report {
  readonly changes: readonly VertexChange[];
  readonly applied: readonly (readonly [id: string, applied: Applied])[];
  /** It is stored with the run's first change, which saves a write of its own. */
  readonly order?: Order | undefined;
}

export function recordProgress(tx: Transaction, before: Run, report: Report): Run {
  const { runs, inventory } = tx.ledger;
  const { changes, applied, order } = report;
  if (order && before.changes === 0 && changes.length > 0) tx.recordOrder(before, order);
  const vertices = changes.map(({ vertex }) => vertex);
  const run: Run = {
    ...before,
    changes: before.changes + changes.length,
    progress: advance(before.progress, vertices),
    failure: before.failure ?? vertices.find(({ state }) => state === "FAILED")?.failure,
  };
  runs.put(run);
  for (const [at, change] of changes.entries()) tx.record(run, before.changes + at + 1, change);
  for (const [id, now] of applied) {
    const member = inventory.get(run.name, id);
    if (member && !sameJson(member.applied, now)) {
      inventory.put({ ...member, applied: now, cluster: undefined });
    }
  }
  return run;
}

/** `released` holds the ids that were deleted or let go. A failed deletion is not among them. */
export function finishRun(
  tx: Transaction,
  running: Run,
  released: readonly string[],
  failure: Failure | undefined = running.failure,
): Run {
  const { runs, inventory } = tx.ledger;
  const { name, progress, cancelledBy } = running;
  const stopped = cancelledBy && (running.state === "QUEUED" || progress.cancelled > 0);
  const state = stopped ? "CANCELLED" : failure ? "FAILED" : "SUCCEEDED";
  const run: Run = { ...running, state, failure, endedAtMs: tx.nowMs };
  runs.delete(run.id);
  tx.archive(run);
  if (state === "CANCELLED") tx.emit("cancelled", run, cancelledBy);
  else tx.emit(state === "FAILED" ? "failed" : "succeeded", run);

  const set = inventory.sets.get(name);
  if (set?.lastRun.id !== run.id) return run;
  for (const id of released) if (!holdsOwnObjects(tx, name, id)) inventory.delete(name, id);
  if (run.kind === "DELETE" && inventory.count(name) === 0) inventory.sets.delete(name);
  else inventory.sets.put({ ...set, lastRun: run });
  return run;
}

/** Such a namespace or definition stays recorded, to be pruned along with the last of them. */
function holdsOwnObjects({ ledger: { inventory } }: Transaction, set: string, id: string): boolean {
  const holder = inventory.get(set, id);
  for (const member of holder ? inventory.contents(holder) : []) {
    if (member.set === set && !member.leaving) return true;
  }
  return false;
}

/** A run that has started is only marked: whoever executes it then winds it down. */
export function cancelRun(tx: Transaction, id: string, cancelledBy: Cause): void {
  const run = tx.ledger.runs.get(id);
  if (!run || run.cancelledBy) return;
  if (run.state === "QUEUED") finishRun(tx, { ...run, cancelledBy }, []);
  else tx.ledger.runs.put({ ...run, cancelledBy });
}
