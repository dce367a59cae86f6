// What plugins do outside the process for one node. It may hang, so it takes no worker.
import { backoffMs, formatDuration, messageOf } from "@paddock/runtime";
import type { Facts } from "../domain/checks/types.ts";
import type { Profile } from "../domain/config.ts";
import { giveUp } from "../domain/drain-records.ts";
import { type NodeView, profilesOf } from "../domain/node.ts";
import { inquiriesOf, type Inquiry, subjectOf } from "../domain/plan.ts";
import { type Pause, pauseId, pauseOf } from "../domain/progress.ts";
import { setObstacle } from "../domain/records.ts";
import { profileHolder } from "../domain/slots.ts";
import type { ObjectPatch } from "../domain/triggers/types.ts";
import type { Plugins } from "../plugins/types.ts";
import { announceFailure, chainFailure } from "./announcing.ts";
import type { Shift } from "./shift.ts";

const NOTHING_TO_FETCH: ReadonlyMap<string, Facts> = new Map();
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;

export async function gather(
  plugins: Plugins,
  inquiries: readonly Inquiry[],
  signal: AbortSignal,
): Promise<ReadonlyMap<string, Facts>> {
  const found = inquiries.map(
    async ({ chains, subject }) =>
      [subject.profile, await plugins.gather(chains, subject, signal)] as const,
  );
  return new Map(await Promise.all(found));
}

/** Facts serve one pass. If there are none yet, they are sent for, and bring a pass with them. */
export function takeFacts(shift: Shift, node: NodeView): ReadonlyMap<string, Facts> | undefined {
  const world = shift.glimpse;
  const inquiries = inquiriesOf(world, node);
  if (inquiries.length === 0) return NOTHING_TO_FETCH;
  const notes = shift.notesOn(node.name);
  const { config } = world;
  // A check that follows a patch or a drain must see what that did.
  const states = inquiries.map(({ subject }) => `${subject.profile} ${subject.state}`);
  const standing = [...states, ...(notes.finished ?? [])].join();
  const { facts } = notes;
  notes.facts = undefined;
  if (facts && facts.config === config && facts.standing === standing) return facts.found;
  if (notes.gathering) return undefined;
  notes.gathering = true;
  shift.inBackground(node.name, async () => {
    try {
      const found = await gather(shift.parts.plugins, inquiries, shift.signal);
      notes.facts = { config, standing, found };
    } finally {
      notes.gathering = false;
    }
  });
  return undefined;
}

/** Sends the patches at which the node's chains are paused. */
export function sendPatches(shift: Shift, node: NodeView): void {
  const notes = shift.notesOn(node.name);
  if (node.progress.size === 0) {
    notes.finished = notes.patches = undefined;
    return;
  }
  const { config, nowMs } = shift.glimpse;
  for (const profile of profilesOf(node, config)) {
    const pause = pauseOf(node, profile);
    const action = pause?.trigger.action;
    if (!pause || action?.kind !== "patch") continue;
    const id = pauseId(profile.name, pause.progress);
    const attempts = notes.patches?.get(id) ?? { failures: 0, againAtMs: nowMs };
    if (notes.finished?.has(id) || attempts.againAtMs === Infinity) continue;
    if (nowMs < attempts.againAtMs) {
      shift.wake(node.name, attempts.againAtMs - nowMs);
      continue;
    }
    (notes.patches ??= new Map()).set(id, attempts);
    attempts.againAtMs = Infinity;
    shift.inBackground(node.name, async () => {
      try {
        const job = { node, profile, pause, action, repeated: attempts.failures > 0 };
        if (await sendPatch(shift, job)) (notes.finished ??= new Set()).add(id);
      } finally {
        const pauseMs = backoffMs(++attempts.failures, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
        attempts.againAtMs = shift.parts.clock.now() + pauseMs;
      }
    });
  }
}

interface PatchJob {
  readonly node: NodeView;
  readonly profile: Profile;
  readonly pause: Pause;
  readonly action: ObjectPatch;
  readonly repeated: boolean;
}

async function sendPatch(shift: Shift, job: PatchJob): Promise<boolean> {
  const { node, profile, pause, action, repeated } = job;
  const { plugins, clock } = shift.parts;
  const subject = subjectOf(node, profile.name, clock.now());
  try {
    await plugins.patch(action, subject, shift.signal);
  } catch (error) {
    if (shift.signal.aborted) return false;
    const problem = `trigger ${pause.trigger.name} failed: ${messageOf(error)}`;
    const cause = chainFailure(subject, !pause.transition);
    announceFailure(shift, node, subject, { cause, problem, repeated });
    await recordFailure(shift, job, problem);
    return false;
  }
  if (repeated) await shift.decide((tx) => setObstacle(tx, node.name, undefined));
  return true;
}

/** A patch that keeps failing must not keep a slot, so it has the deadline that a drain has. */
function recordFailure(shift: Shift, { node, profile, pause }: PatchJob, problem: string) {
  const { name, drain } = profile;
  const { startedAtMs } = pause.progress;
  return shift.decide((tx) => {
    const ref = `trigger/${pause.trigger.name}`;
    const message = `profile ${name}: ${problem}`;
    setObstacle(tx, node.name, { reason: "TRIGGER_FAILED", message, ref });
    if (drain.onTimeout !== "fail" || tx.nowMs < startedAtMs + drain.deadlineMs) return;
    if (!profileHolder(tx.ledger, node.name, name)) return;
    const cause = `for ${formatDuration(drain.deadlineMs)}, ${problem}`;
    const untilMs = tx.nowMs + drain.coolDownMs;
    giveUp(tx, node.name, { profile: name, startedAtMs, untilMs, cause });
  });
}
