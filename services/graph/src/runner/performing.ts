import { type JsonObject, without } from "@paddock/kube/json";
import { act } from "../cluster/actions.ts";
import { apply } from "../cluster/applying.ts";
import { healthIn, untilGone, untilReady } from "../cluster/awaiting.ts";
import { prune } from "../cluster/deleting.ts";
import type { Session, Task, Written } from "../cluster/session.ts";
import type { Applied } from "../domain/inventory.ts";
import type { Node } from "../domain/plan.ts";
import type { Sides } from "../domain/preview.ts";
import { actionOf, type ApplyStep, type Step } from "../domain/step.ts";
import type { GraphStore } from "../store/graph-store.ts";
import type { Candidates } from "./candidates.ts";

export interface Surroundings {
  readonly store: GraphStore;
  readonly session: Session;
  readonly candidates: Candidates;
  onApplied(step: Step, applied: Applied): void;
  onChanged(step: Step, sides: Sides): void;
  onWritten(node: Node): void;
}

/** Writes one step and, if the run or another step asks for it, waits until it is ready or gone. */
export async function perform(around: Surroundings, task: Task, node: Node, step: Step) {
  const { session } = around;
  const known = await write(around, task, step);
  const { outcome, note, uid, resourceVersion, object } = known;
  const sides = task.wantsDiff && !task.vertex.outcome && sidesOf(step, known);
  if (sides) around.onChanged(step, sides);
  // What was written before a restart now looks unchanged.
  task.update({ outcome: task.vertex.outcome ?? outcome, note, uid, resourceVersion });
  const ready = step.type === "apply" && remember(around, step, known);
  around.onWritten(node);

  const gates = node.awaited;
  if (ready || !(gates || session.options.wait)) return;
  if (outcome === "DELETED") {
    if (object) await untilGone(session, task, step.ref, object);
  } else if (hasReadiness(step, known)) {
    await untilReady(session, task, { step, known, gates });
  }
}

function write({ session, candidates, store }: Surroundings, task: Task, step: Step) {
  if (step.type === "action") {
    // Repeating what is known to be written could undo what others have done since.
    const { outcome, note, uid, resourceVersion } = task.vertex;
    if (!outcome || outcome === "DELETED") return act(session, task, step);
    return Promise.resolve<Written>({ outcome, note, uid, resourceVersion });
  }
  if (step.type === "apply") return apply(session, task, candidates.of(step), candidates.versions);
  return prune(session, task, step, (live) =>
    store.read(({ inventory }) => candidates.sparing.reason(step, live, inventory)),
  );
}

/** Undefined if the write changed nothing, or one side of the change was never read. */
function sidesOf(step: Step, { outcome, before, object }: Written): Sides | undefined {
  const side = (whole: JsonObject): JsonObject =>
    actionOf(step) === "STATUS" ? whole : without(whole, "status");
  if (outcome === "CREATED") return object && { after: side(object) };
  if (outcome === "DELETED") return before && { before: side(before) };
  const changed = outcome === "UPDATED" || outcome === "RECREATED";
  return changed && before && object ? { before: side(before), after: side(object) } : undefined;
}

/** Returns whether the object is ready already. */
function remember(around: Surroundings, step: ApplyStep, { object }: Written): boolean {
  const { digest, applied } = around.candidates.of(step);
  if (!object) return applied?.ready ?? false;
  // Only this version is known to match the manifest: a later one may hold someone's edit.
  const { uid = "", resourceVersion = "" } = object.metadata;
  const ready = healthIn(around.session, step, object, true).state === "ready";
  around.onApplied(step, { uid, resourceVersion, digest, ready });
  return ready;
}

function hasReadiness(step: Step, { outcome, uid, object }: Written): boolean {
  if (step.type !== "action") return step.type === "apply";
  if (outcome === "NOT_FOUND") return false;
  // "true" holds for whatever was written, even if it has gone since.
  if (step.readyWhen) return step.readyWhen !== "true" || step.action === "NOOP";
  // A status is the writer's own verdict, and a change to a terminating object only helps it go.
  return uid !== undefined && step.action !== "STATUS" && !object?.metadata.deletionTimestamp;
}
