import {
  EMPTY_VECTOR,
  formatTaint,
  formatVector,
  type Taint,
  type Vector,
  withoutZeros,
} from "@paddock/resources";
import { isConditionTaint } from "./node-class.ts";
import type { MachineType, Pool, Shape } from "./pool.ts";
import type { Labels, NodeRecord } from "./records.ts";

const HOSTNAME_LABEL = "kubernetes.io/hostname";

/**
 * What a new node of the pool would be. Whatever the pool does not declare comes from its machine
 * type, or else from the nodes that it has.
 */
export function expectedShape(
  { shape, selector = [] }: Pool,
  machine: MachineType | undefined,
  nodes: readonly NodeRecord[],
): Shape {
  const selected = selector.flatMap((requirement): [string, string][] =>
    requirement.operator === "in" && requirement.values.length === 1
      ? [[requirement.key, requirement.values.join()]]
      : [],
  );
  return {
    resources:
      shape.resources.size > 0
        ? shape.resources
        : withoutZeros(machine?.resources ?? commonestSize(nodes)),
    labels: {
      ...commonLabels(nodes),
      ...machine?.labels,
      ...Object.fromEntries(selected),
      ...shape.labels,
    },
    taints: shape.taints.length > 0 ? shape.taints : commonTaints(nodes),
  };
}

/** Of sizes that are equally common, the first. */
function commonestSize(nodes: readonly NodeRecord[]): Vector {
  // Equal nodes nearly always share one vector, which saves spelling each out.
  const keys = new Map<Vector, string>();
  const counts = new Map<string, number>();
  let best = { size: EMPTY_VECTOR, count: 0 };
  for (const { allocatable } of nodes) {
    const key = keys.get(allocatable) ?? JSON.stringify(formatVector(allocatable));
    const count = (counts.get(key) ?? 0) + 1;
    keys.set(allocatable, key);
    counts.set(key, count);
    if (count > best.count) best = { size: allocatable, count };
  }
  return best.size;
}

function commonLabels(nodes: readonly NodeRecord[]): Labels {
  const common = Object.entries(nodes[0]?.labels ?? {}).filter(
    ([key, value]) => key !== HOSTNAME_LABEL && nodes.every(({ labels }) => labels[key] === value),
  );
  return Object.fromEntries(common);
}

function commonTaints(nodes: readonly NodeRecord[]): Taint[] {
  const isEverywhere = (text: string): boolean =>
    nodes.every(({ taints }) => taints.some((taint) => formatTaint(taint) === text));
  return (nodes[0]?.taints ?? [])
    .filter((taint) => !isConditionTaint(taint) && isEverywhere(formatTaint(taint)))
    .map(({ key, value, effect }) => ({ key, value, effect }));
}
