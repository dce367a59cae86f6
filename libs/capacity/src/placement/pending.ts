import { compareText } from "../amounts.ts";
import type { Cluster } from "../cluster.ts";
import { isNodeAgent } from "../pod-class.ts";
import type { PodRecord } from "../records.ts";

/** The queued pods that need room, oldest first. */
export function pendingPods(cluster: Cluster): PodRecord[] {
  // A node agent has its node, and a nominated pod is about to.
  return [...cluster.queued]
    .filter((pod) => !isNodeAgent(pod) && !cluster.nodes.has(pod.nominatedNodeName))
    .filter((pod) => whyIgnored(pod) === undefined)
    .sort((a, b) => a.createdAtMs - b.createdAtMs || compareText(a.key, b.key));
}

/** Why no room should be kept for a queued pod, if none should. */
export function whyIgnored(pod: PodRecord): string | undefined {
  if (pod.constraints.schedulingGates) return "held by scheduling gates";
  if (pod.preemptible) return "preemptible, and so left to spare room";
  return undefined;
}
