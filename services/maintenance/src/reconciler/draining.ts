// One look at a draining node. Nothing here waits for a pod: the next look is asked for instead.
import type { Blocker } from "@paddock/runtime/cause";
import { beginDrain, finishDrain, isNews, noteDrain } from "../domain/drain-records.ts";
import {
  describeDeadline,
  type DrainStep,
  drainStep,
  type DrainWish,
  drainWishes,
  gracePeriodOf,
  isNewlyOverdue,
  waitingFor,
} from "../domain/drains.ts";
import { holdsLease } from "../domain/gates/clearance.ts";
import type { NodeView } from "../domain/node.ts";
import { subjectOf } from "../domain/plan.ts";
import type { DrainPod } from "../domain/pods.ts";
import { isDraining, stopDrain } from "../domain/slots.ts";
import { announceFailure, chainFailure } from "./announcing.ts";
import { clusterFailure, evictAll, forPods } from "./evicting.ts";
import type { Shift } from "./shift.ts";

/** A refused eviction is tried again after a quarter of the drain's age, within these bounds. */
const SHORTEST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 5000;
/** When the watch on pods will tell of the next change, looking is only a precaution. */
const IDLE_PAUSE_MS = 30_000;

export async function drain(shift: Shift, node: NodeView): Promise<void> {
  const { name } = node;
  if (!shift.glimpse.ledger.slots.get(name)) return;
  const { wishes, draining } = await shift.read((world) => ({
    wishes: drainWishes(world, node),
    draining: isDraining(world.ledger.slots.get(name)),
  }));
  if (wishes.length === 0) {
    if (draining) await shift.decide((tx) => stopDrain(tx, name));
    return;
  }
  if (!node.unschedulable) return;
  if (!holdsLease(shift.glimpse, name)) return awaitLease(shift, node, wishes);

  const look = await seeOffPods(shift, node, wishes, draining).catch((error: unknown) => {
    shift.signal.throwIfAborted();
    return { blocker: clusterFailure(name, "it cannot be drained", error), retry: true };
  });
  if (look.blocker) {
    await reportBlocked(shift, node, wishes, look.blocker);
    shift.wake(name, pauseMs(wishes, look.retry, shift.parts.clock.now()));
    return;
  }
  const notes = shift.notesOn(name);
  const waiting = wishes.filter(({ pause }) => pause === undefined || !notes.finished?.has(pause));
  if (waiting.length === 0) return;
  await shift.decide((tx) => finishDrain(tx, name, wishes));
  for (const { pause } of waiting) if (pause) (notes.finished ??= new Set()).add(pause);
  shift.wake(name);
}

/** A slot that was adopted, or is older than the link, may be of a node that someone has leased. */
async function awaitLease(shift: Shift, node: NodeView, wishes: DrainWish[]): Promise<void> {
  const { ledger, nowMs } = shift.glimpse;
  const blocker = ledger.clearances.get(node.name)?.lease?.blocker;
  if (blocker) await reportBlocked(shift, node, wishes, blocker);
  shift.wake(node.name, pauseMs(wishes, false, nowMs));
}

/** Records what holds the drain, and lets the deadlines that have passed take effect. */
export async function reportBlocked(
  shift: Shift,
  node: NodeView,
  wishes: readonly DrainWish[],
  blocker: Blocker,
): Promise<void> {
  const { ledger, nowMs } = shift.glimpse;
  if (wishes.length === 0 || !isNews(ledger, node.name, { wishes, blocker, nowMs })) return;
  const overdue = await shift.decide((tx, world) => {
    // A request may have been cancelled since.
    const current = drainWishes(world, node);
    if (current.length === 0) return [];
    const cause = noteDrain(tx, node.name, current, blocker);
    return current
      .filter((wish) => isNewlyOverdue(wish, tx.nowMs))
      .map((wish) => ({ wish, problem: describeDeadline(wish, cause) }));
  });
  for (const { wish, problem } of overdue) {
    const { kind, name } = wish.holder;
    if (kind !== "profile" || wish.onTimeout !== "fail") continue;
    const subject = subjectOf(node, name, nowMs);
    const cause = chainFailure(subject, node.progress.get(name)?.transition === undefined);
    announceFailure(shift, node, subject, { cause, problem, repeated: false });
  }
  if (overdue.length > 0) shift.wake(node.name);
}

/** With no blocker, the node is empty. */
async function seeOffPods(shift: Shift, node: NodeView, wishes: DrainWish[], begun: boolean) {
  const { cluster, clock } = shift.parts;
  const pods = await cluster.podsOn(node.name, shift.signal);
  const step = drainStep(wishes, pods, clock.now());
  const waiting = waitingFor(step);
  if (!waiting) return { blocker: undefined, retry: false };
  if (!begun) await shift.decide((tx) => beginDrain(tx, node.name));
  const refusal = await carryOut(shift, node, step, gracePeriodOf(wishes));
  if (wishes.some(({ reaps, onTimeout }) => reaps || onTimeout === "force")) {
    for (const { goneByMs = 0 } of step.terminating) {
      if (goneByMs >= clock.now()) shift.wake(node.name, goneByMs + 1 - clock.now());
    }
  }
  // What was evicted has to be seen terminating, or gone.
  const acted = step.evict.length + step.remove.length > 0;
  return { blocker: refusal ?? waiting, retry: acted };
}

async function carryOut(
  shift: Shift,
  node: NodeView,
  { evict, remove, reap }: DrainStep,
  gracePeriodMs: number | undefined,
): Promise<Blocker | undefined> {
  const { cluster, courier } = shift.parts;
  const goesOn = (): boolean =>
    holdsLease(shift.glimpse, node.name) && drainWishes(shift.glimpse, node).length > 0;
  const record = (pod: DrainPod, reason: string, note: string): void =>
    courier.record({ node, pod, reason, action: "Drain", note });
  const deleting = (graceMs: number | undefined, why: string) => async (pod: DrainPod) => {
    await cluster.deletePod(pod, graceMs, shift.signal);
    record(pod, "ForceDeleting", `Force deleting pod that ${why} during node drain`);
  };
  await forPods(reap, deleting(0, "exceeded grace period"), goesOn);
  await forPods(remove, deleting(gracePeriodMs, "outlasted the deadline"), goesOn);
  const evicted = (pod: DrainPod): void =>
    record(pod, "Evicting", "Evicting pod during node drain");
  return evictAll(shift, evict, { gracePeriodMs, goesOn, evicted });
}

function pauseMs(wishes: readonly DrainWish[], retry: boolean, nowMs: number): number {
  const ageMs = nowMs - Math.max(...wishes.map(({ startedAtMs }) => startedAtMs));
  const retryMs = Math.min(LONGEST_PAUSE_MS, Math.max(SHORTEST_PAUSE_MS, ageMs / 4));
  const deadlines = wishes.map(({ startedAtMs, deadlineMs }) => startedAtMs + deadlineMs - nowMs);
  return Math.min(retry ? retryMs : IDLE_PAUSE_MS, ...deadlines.filter((leftMs) => leftMs > 0));
}
