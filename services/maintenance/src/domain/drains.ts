// One drain for a node, however many holders want it empty.
import { matchesSelector, type Selector } from "@paddock/resources";
import type { Blocker } from "@paddock/runtime/cause";
import { formatDuration } from "@paddock/runtime/duration";
import { objectRef } from "./blockers.ts";
import type { TimeoutAction } from "./config.ts";
import { type NodeView, profilesOf } from "./node.ts";
import type { DrainPod } from "./pods.ts";
import { pauseId, pauseOf } from "./progress.ts";
import type { DrainOptions } from "./requests/request.ts";
import { type Holder, holderRef } from "./rows.ts";
import { storedSelector } from "./selectors.ts";
import { profileHolder } from "./slots.ts";
import { wasGivenUp } from "./tidying.ts";
import type { World } from "./world.ts";

/** One holder's terms for the drain. */
export interface DrainWish {
  readonly holder: Pick<Holder, "kind" | "name">;
  /** For a profile: the `pauseId` of the chain that waits for it. */
  readonly pause?: string | undefined;
  readonly startedAtMs: number;
  readonly deadlineMs: number;
  /** `wait` goes on as before. */
  readonly onTimeout: TimeoutAction | "wait";
  /** Whether the store has it that the deadline has passed. Force waits for that. */
  readonly lapsed: boolean;
  readonly coolDownMs: number;
  readonly waitForPods: Selector | undefined;
  readonly gracePeriodMs: number | undefined;
  /** Whether a pod that outstays its grace is deleted without waiting for its kubelet. */
  readonly reaps: boolean;
}

/** What to do about each of the pods that keep the node from being empty. */
export interface DrainStep {
  readonly evict: DrainPod[];
  /** Past every PodDisruptionBudget, with their grace. */
  readonly remove: DrainPod[];
  /** With no grace. */
  readonly reap: DrainPod[];
  readonly awaited: DrainPod[];
  readonly terminating: DrainPod[];
  /** Left alone, since the deadline has passed. */
  readonly spared: DrainPod[];
}

export function drainWishes(world: World, node: NodeView): DrainWish[] {
  const { ledger, config, nowMs } = world;
  const slot = ledger.slots.get(node.name);
  if (!slot) return [];
  const hasLapsed = (holder: DrainWish["holder"]): boolean =>
    slot.drain?.overdue.includes(holderRef(holder)) ?? false;
  const wishes: DrainWish[] = [];
  for (const hold of ledger.book.holdsOn(node.name)) {
    if (hold.phase !== "draining") continue;
    const { drain } = ledger.book.requestOf(hold);
    const holder = { kind: "request", name: hold.request } as const;
    wishes.push({
      holder,
      lapsed: hasLapsed(holder),
      startedAtMs: hold.enteredAtMs.draining ?? nowMs,
      deadlineMs: drain.timeoutMs,
      onTimeout: drain.onTimeout,
      coolDownMs: 0,
      waitForPods: awaitedBy(drain),
      gracePeriodMs: drain.gracePeriodMs,
      reaps: false,
    });
  }
  for (const profile of profilesOf(node, config)) {
    const { name, drain } = profile;
    const pause = pauseOf(node, profile);
    if (pause?.trigger.action.kind !== "drain" || !profileHolder(ledger, node.name, name)) continue;
    if (wasGivenUp(world, node, name, pause)) continue;
    const holder = { kind: "profile", name } as const;
    wishes.push({
      holder,
      lapsed: hasLapsed(holder),
      pause: pauseId(name, pause.progress),
      startedAtMs: pause.progress.startedAtMs,
      deadlineMs: drain.deadlineMs,
      onTimeout: drain.onTimeout,
      coolDownMs: drain.coolDownMs,
      waitForPods: drain.waitForPods,
      gracePeriodMs: undefined,
      reaps: pause.trigger.action.force,
    });
  }
  return wishes;
}

export function awaitedBy({ waitForPods }: DrainOptions): Selector | undefined {
  return waitForPods ? storedSelector(waitForPods) : undefined;
}

function isOverdue({ startedAtMs, deadlineMs }: DrainWish, nowMs: number): boolean {
  return nowMs >= startedAtMs + deadlineMs;
}

/** A wish that has been aborted is gone, so one that is still here has not been. */
export function isNewlyOverdue(wish: DrainWish, nowMs: number): boolean {
  return isOverdue(wish, nowMs) && (!wish.lapsed || wish.onTimeout === "fail");
}

/** A pod that any holder waits for is safe from the others, until that holder's own deadline. */
export function drainStep(
  wishes: readonly DrainWish[],
  pods: DrainPod[],
  nowMs: number,
): DrainStep {
  const inForce = wishes.filter((wish) => !isOverdue(wish, nowMs) || wish.onTimeout === "wait");
  const forced = wishes.some(({ lapsed, onTimeout }) => lapsed && onTimeout === "force");
  const reaps = forced || inForce.some((wish) => wish.reaps);
  const step: DrainStep = {
    evict: [],
    remove: [],
    reap: [],
    awaited: [],
    terminating: [],
    spared: [],
  };
  for (const pod of pods) {
    const awaits = ({ waitForPods }: DrainWish): boolean => isAwaited(waitForPods, pod);
    // A job that was waited for keeps its logs.
    if (pod.finished && wishes.some(awaits)) continue;
    if (pod.goneByMs !== undefined) {
      step[reaps && nowMs > pod.goneByMs ? "reap" : "terminating"].push(pod);
    } else if (inForce.some(awaits)) step.awaited.push(pod);
    else if (forced) step.remove.push(pod);
    else step[inForce.length > 0 ? "evict" : "spared"].push(pod);
  }
  return step;
}

export function isAwaited(selector: Selector | undefined, pod: DrainPod): boolean {
  return selector !== undefined && matchesSelector(selector, pod.labels);
}

/** The longest that any holder asks for. Undefined leaves each pod its own. */
export function gracePeriodOf(wishes: readonly DrainWish[]): number | undefined {
  const longest = Math.max(...wishes.map(({ gracePeriodMs }) => gracePeriodMs ?? Infinity));
  return longest === Infinity ? undefined : longest;
}

/** What a drain that was refused nothing waits for. Undefined if the node is empty. */
export function waitingFor(step: DrainStep): Blocker | undefined {
  const { awaited, spared, terminating, reap, evict, remove } = step;
  return (
    podBlocker("POD_RUNNING", awaited, "is left to finish") ??
    podBlocker("POD_SPARED", spared, "was not evicted by the deadline") ??
    podBlocker("POD_TERMINATING", [...terminating, ...reap, ...evict, ...remove], "is terminating")
  );
}

function podBlocker(reason: string, [pod]: DrainPod[], what: string): Blocker | undefined {
  if (!pod) return undefined;
  const { namespace, name } = pod;
  const ref = objectRef({ kind: "Pod", namespace, name });
  return { reason, message: `pod ${namespace}/${name} ${what}`, ref };
}

/** For an eviction that was refused. `budgets` are the PodDisruptionBudgets that select the pod. */
export function refusalBlocker(
  { namespace, name }: DrainPod,
  budgets: readonly string[],
  answer: { readonly byBudget: boolean; readonly message: string },
): Blocker {
  const pod = `pod ${namespace}/${name}`;
  const [budget] = budgets;
  if (!answer.byBudget || budget === undefined) {
    const ref = objectRef({ kind: "Pod", namespace, name });
    return {
      reason: "EVICTION_FAILED",
      message: `${pod} cannot be evicted: ${answer.message}`,
      ref,
    };
  }
  if (budgets.length > 1) {
    const message = `${pod} cannot be evicted while it is under more than one PodDisruptionBudget: ${budgets.join(", ")}`;
    return {
      reason: "OVERLAPPING_PDBS",
      message,
      ref: objectRef({ kind: "Pod", namespace, name }),
    };
  }
  const message = `${pod} cannot be evicted: PodDisruptionBudget ${budget} allows no disruption`;
  const ref = objectRef({ kind: "PodDisruptionBudget", namespace, name: budget });
  return { reason: "PDB", message, ref };
}

export function describeDeadline({ deadlineMs }: DrainWish, blocker: Blocker): string {
  return `the drain did not end in ${formatDuration(deadlineMs)}: ${blocker.message}`;
}
