import { compareText } from "../amounts.ts";
import { isNodeAgent } from "../pod-class.ts";
import type { ClusterNode, PodRecord } from "../records.ts";
import type { Batch } from "./group.ts";
import { CORDON } from "./rules.ts";
import { Site } from "./site.ts";

/** A drained node stays in the cluster, where the scheduler still counts it as a spread's domain. */
export function drainedSite(node: ClusterNode, pool: string): Site {
  const { name, labels, taints, allocatable } = node;
  const machine = { name, labels, taints: [...taints, CORDON], unschedulable: true, allocatable };
  const site = new Site(machine, pool, node);
  site.evict((pod) => !isNodeAgent(pod));
  return site;
}

/** The pods that a drain of these nodes evicts, by name. A terminating pod is already replaced. */
export function displacedFrom(nodes: Iterable<ClusterNode>): PodRecord[] {
  return [...nodes]
    .flatMap((node) => [...node.pods])
    .filter((pod) => !isNodeAgent(pod) && !pod.deleting)
    .sort((a, b) => compareText(a.key, b.key));
}

export function batchOf(pod: PodRecord): Batch & { readonly pod: PodRecord } {
  return { pod, count: 1, pools: pod.pools };
}
