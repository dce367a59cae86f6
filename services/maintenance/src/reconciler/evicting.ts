import type { Selector } from "@paddock/resources";
import { messageOf } from "@paddock/runtime";
import type { Blocker } from "@paddock/runtime/cause";
import type { EvictionRefusal, EvictOptions } from "../cluster/cluster.ts";
import { isAwaited, refusalBlocker } from "../domain/drains.ts";
import type { DrainPod } from "../domain/pods.ts";
import type { Shift } from "./shift.ts";

const PODS_AT_ONCE = 8;
const PREFLIGHT_AGAIN_MS = 10_000;

/** Acts on a few pods at a time, for as long as it `goesOn`. */
export async function forPods(
  pods: readonly DrainPod[],
  act: (pod: DrainPod) => Promise<void>,
  goesOn: () => boolean,
): Promise<void> {
  for (let start = 0; start < pods.length && goesOn(); start += PODS_AT_ONCE) {
    await Promise.all(pods.slice(start, start + PODS_AT_ONCE).map(act));
  }
}

export interface Evictions extends EvictOptions {
  goesOn(this: void, refused: boolean): boolean;
  evicted?(pod: DrainPod): void;
}

/** Returns what keeps the first of the pods that could not be evicted. */
export async function evictAll(
  { parts: { cluster }, signal }: Shift,
  pods: readonly DrainPod[],
  evictions: Evictions,
): Promise<Blocker | undefined> {
  const refusals = new Map<DrainPod, EvictionRefusal>();
  const evict = async (pod: DrainPod): Promise<void> => {
    const refusal = await cluster.evict(pod, evictions, signal);
    if (refusal) refusals.set(pod, refusal);
    else evictions.evicted?.(pod);
  };
  await forPods(pods, evict, () => evictions.goesOn(refusals.size > 0));
  for (const pod of pods) {
    const refusal = refusals.get(pod);
    if (!refusal) continue;
    // Without the right to list them, the API server's own words have to do.
    const budgets = refusal.byBudget ? await cluster.budgetsOf(pod, signal).catch(() => []) : [];
    return refusalBlocker(pod, budgets, refusal);
  }
  return undefined;
}

/**
 * Tries the node's evictions as dry runs. That finds the pods that are blocked now, but not those
 * that the drain's own evictions will block. A refusal stands for a while, or until a pod changes.
 */
export async function preflight(
  shift: Shift,
  node: string,
  { holder, waitForPods }: { holder: string; waitForPods: Selector | undefined },
): Promise<Blocker | undefined> {
  const { clock, cluster } = shift.parts;
  const notes = shift.notesOn(node);
  let last = notes.preflights?.get(holder);
  if (!last || clock.now() >= last.againAtMs) {
    const blocker = await cluster.podsOn(node, shift.signal).then(
      (pods) => {
        const toEvict = pods.filter(
          (pod) => pod.goneByMs === undefined && !isAwaited(waitForPods, pod),
        );
        return evictAll(shift, toEvict, { dryRun: true, goesOn: (refused) => !refused });
      },
      (error: unknown) => clusterFailure(node, "its pods cannot be listed", error),
    );
    if (!blocker) return undefined;
    last = { blocker, againAtMs: clock.now() + PREFLIGHT_AGAIN_MS };
    (notes.preflights ??= new Map()).set(holder, last);
  }
  shift.wake(node, last.againAtMs - clock.now());
  return last.blocker;
}

export function clusterFailure(node: string, what: string, error: unknown): Blocker {
  const message = `node ${node}: ${what}: ${messageOf(error)}`;
  return { reason: "CLUSTER_ERROR", message, ref: `node/${node}` };
}
