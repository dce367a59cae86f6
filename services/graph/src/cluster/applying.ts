import { type Applied as Reply, isKubeError, type KubeObject } from "@paddock/kube";
import { objectAt, textAt, without } from "@paddock/kube/json";
import { keepMark, ownerMarks } from "../domain/annotations.ts";
import type { Applied } from "../domain/inventory.ts";
import { parseObject } from "../domain/objects.ts";
import { sameContent } from "../domain/preview.ts";
import type { ApplyStep } from "../domain/step.ts";
import { untilGone } from "./awaiting.ts";
import { remove } from "./deleting.ts";
import { conflictsOf, isImmutable, StepFailed, TryAgain } from "./failures.ts";
import { type Session, type Task, written, type Written } from "./session.ts";
import { type Contest, isWith, takeOver } from "./takeover.ts";
import type { Versions } from "./versions.ts";

/** A controller may move the version that was judged, and a plan has no retries of its own. */
const TAKEOVER_TRIES = 5;

/** A manifest, with what the inventory knows of it. */
export interface Candidate extends Pick<Contest, "holders"> {
  readonly step: ApplyStep;
  readonly digest: string;
  readonly applied: Applied | undefined;
}

/** The last write, if it was of this very manifest. */
export function sameAsApplied({ applied, digest }: Candidate): Applied | undefined {
  return applied?.digest === digest ? applied : undefined;
}

export async function serverSideApply(
  { client, call, options }: Session,
  { step: { ref, json }, holders }: Candidate,
  how: Pick<Task, "trace"> & { dryRun?: boolean; force?: boolean },
): Promise<Reply> {
  const { trace, dryRun, force = options.forceConflicts } = how;
  try {
    return await client.apply(ref, json, { trace, dryRun, force, ...call });
  } catch (error) {
    const conflicts = isKubeError(error) ? conflictsOf(error) : [];
    if (conflicts.length === 0) throw isKubeError(error, "Conflict") ? pinned(json, error) : error;
    const manager = call.fieldManager;
    const send: Contest["send"] = (body, terms) =>
      client.apply(ref, body, { ...call, trace, dryRun, ...terms });
    // What this name once wrote with POST or PUT counts as another manager's.
    if (conflicts.every((each) => isWith(manager, each))) return send(json, { force: true });
    const find = () => client.find(ref, { ...call, trace }).catch(unlessForbidden);
    for (let tries = 1; ; tries++) {
      try {
        const taken = await takeOver({ manager, json, holders, find, send }, conflicts);
        if (taken) return taken;
        break;
      } catch (refusal) {
        if (!isKubeError(refusal, "Conflict")) throw refusal;
        if (tries === TAKEOVER_TRIES) throw pinned(json, refusal);
      }
    }
    throw error;
  }
}

function unlessForbidden(error: unknown): undefined {
  if (!isKubeError(error, "Forbidden")) throw error;
  return undefined;
}

/** A manifest that was saved from a live object conflicts with it for good. */
function pinned(json: string, conflict: Error): Error {
  const manifest = parseObject(json);
  const fields = ["resourceVersion", "uid"].filter((each) => textAt(manifest, "metadata", each));
  if (fields.length === 0) return conflict;
  const named = fields.map((field) => `metadata.${field}`).join(" and ");
  return new StepFailed("CONFLICT", `it has changed since it was saved: remove ${named}`);
}

function reasonNotToRecreate(step: ApplyStep, live: KubeObject): string | undefined {
  if (step.facts.defines) return "its instances would be lost";
  const owner = ownerMarks(live).find((each) => !step.facts.owners?.includes(each));
  if (owner) return `it has another owner: ${owner}`;
  // The manifest's own annotation is about this very object, where the flag is about all.
  const mark = step.recreate ? undefined : keepMark(live);
  return mark && `it is marked ${mark}`;
}

/**
 * Gives the object to delete. Throws unless recreation is allowed, would mend this fault, and would
 * not lose the object.
 */
export async function checkRecreation(
  session: Session,
  step: ApplyStep,
  error: unknown,
): Promise<KubeObject> {
  if (!isImmutable(error) || !(session.options.recreate || step.recreate)) throw error;
  const live = await session.client.find(step.ref, session.call);
  if (!live) throw new TryAgain("it was deleted meanwhile");
  const reason = reasonNotToRecreate(step, live);
  if (reason !== undefined) {
    throw new StepFailed("IMMUTABLE", `a field cannot change, and it is not recreated: ${reason}`);
  }
  const manifest = parseObject(step.json) ?? {};
  const metadata = without(objectAt(manifest, "metadata"), "resourceVersion", "uid");
  try {
    await session.client.create(
      step.ref,
      { ...manifest, metadata },
      { ...session.call, dryRun: true },
    );
  } catch (refusal) {
    // The server looks for the name only once the object has passed validation.
    if (!isKubeError(refusal, "AlreadyExists")) throw refusal;
  }
  return live;
}

/** Writes nothing if the object is already as the manifest says. */
export async function apply(
  session: Session,
  task: Task,
  candidate: Candidate,
  versions: Versions,
): Promise<Written> {
  const { step, applied } = candidate;
  const same = sameAsApplied(candidate);
  if (same && (await versions.untouched(step.ref, same))) {
    return { outcome: "UNCHANGED", uid: same.uid, resourceVersion: same.resourceVersion };
  }
  let recreated = false;
  let before: KubeObject | undefined;
  const write = async (): Promise<Written> => {
    const { object, created } = await serverSideApply(session, candidate, { trace: task.trace });
    if (created || (!applied && session.createdEarlier(task, object))) {
      return written(recreated ? "RECREATED" : "CREATED", object);
    }
    const moved = object.metadata.resourceVersion !== applied?.resourceVersion;
    return written(moved ? "UPDATED" : "UNCHANGED", object);
  };
  for (;;) {
    const result = await session.attempt(task, step.ref, async () => {
      try {
        if (recreated || !(same ?? (applied && task.wantsDiff))) return await write();
        const live = await session.client
          .find(step.ref, { trace: task.trace, ...session.call })
          .catch(unlessForbidden);
        before ??= live;
        const stays = same && live && (await staysAsItIs(session, task, candidate, same, live));
        return stays ? written("UNCHANGED", live) : await write();
      } catch (error) {
        // Something else keeps putting it back.
        if (recreated) throw error;
        const live = await checkRecreation(session, step, error);
        const deleted = await remove(session, task, step.ref, live);
        recreated = true;
        // In the same turn, or it would be missing while all the others took theirs.
        return deleted.object ? deleted : write();
      }
    });
    const { outcome, object } = result;
    if (outcome !== "DELETED" && !object?.metadata.deletionTimestamp) return { ...result, before };
    // The server accepts a write to a terminating object, which then goes all the same.
    if (object) await untilGone(session, task, step.ref, object);
    task.update({ attempts: task.vertex.attempts + 1 });
  }
}

/** Whether applying would leave the live object as it is. */
async function staysAsItIs(
  session: Session,
  { trace }: Task,
  candidate: Candidate,
  applied: Applied,
  live: KubeObject,
): Promise<boolean> {
  if (live.metadata.uid !== applied.uid) return false;
  if (live.metadata.resourceVersion === applied.resourceVersion) return true;
  // Only the server knows its defaults, and that 1000m is 1.
  const { object } = await serverSideApply(session, candidate, { trace, dryRun: true });
  return sameContent(live, object);
}
