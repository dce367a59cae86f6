import { groupOf, isKubeError, type KubeObject } from "@paddock/kube";
import type { Ref } from "../domain/ref.ts";
import type { Found } from "../domain/sparing.ts";
import type { Propagation, PruneStep } from "../domain/step.ts";
import { withContents } from "./contents.ts";
import { type Session, type Task, written, type Written } from "./session.ts";

export const NOT_FOUND: Written = { outcome: "NOT_FOUND" };

/** Deletes that very object. If another has taken its name, the server answers `Conflict`. */
export async function remove(
  { client, call }: Session,
  { trace }: Pick<Task, "trace">,
  ref: Ref,
  live: KubeObject,
  { propagation, dryRun }: { propagation?: Propagation; dryRun?: boolean } = {},
): Promise<Written> {
  const { uid, deletionTimestamp } = live.metadata;
  if (deletionTimestamp) return written("DELETED", live);
  try {
    const how = { signal: call.signal, trace, uid, propagationPolicy: propagation, dryRun };
    const last = await client.delete(ref, how);
    // Some kinds answer with the object even when it is gone.
    const lingers = last?.metadata.deletionTimestamp !== undefined;
    return lingers ? written("DELETED", last) : { outcome: "DELETED", uid };
  } catch (error) {
    if (isKubeError(error, "NotFound")) return NOT_FOUND;
    throw error;
  }
}

/** The object in a version that is still served, since the recorded one may have gone. */
export async function findRecorded(
  { client, call }: Session,
  { ref }: PruneStep,
  metadataOnly: boolean,
): Promise<{ ref: Ref; live: KubeObject } | undefined> {
  const served =
    client.discovery.cached(ref) ??
    (await client.discovery.find({ group: groupOf(ref.apiVersion), kind: ref.kind }, call.signal));
  if (!served) return undefined;
  const current = { ...ref, apiVersion: served.apiVersion };
  const live = await client.find(current, { signal: call.signal, metadataOnly });
  return live && { ref: current, live };
}

export function prune(
  session: Session,
  task: Task,
  step: PruneStep,
  reasonToSpare: (live: Found) => Promise<string | undefined>,
): Promise<Written> {
  return session.attempt(task, step.ref, async () => {
    const whole = task.wantsDiff;
    const found = await findRecorded(session, step, !whole);
    if (!found) return NOT_FOUND;
    const note = await reasonToSpare(await withContents(session, step, found.live));
    if (note !== undefined) return { outcome: "KEPT", note, uid: found.live.metadata.uid };
    const removed = await remove(session, task, found.ref, found.live);
    return whole ? { ...removed, before: found.live } : removed;
  });
}
