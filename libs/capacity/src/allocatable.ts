import {
  amountOf,
  EMPTY_VECTOR,
  fitsWithin,
  subtractToZero,
  type Vector,
} from "@paddock/resources";
import { addTo, divideUp, grainOf } from "./amounts.ts";
import type { ClusterNode } from "./records.ts";

export interface AllocatableOptions {
  /** A node with less than this left adds nothing to the sums. */
  readonly minimum?: Vector;
  /** Takes every resource of a node to be as used as its most used one. */
  readonly adjust?: boolean;
  /** Counts the room of preemptible pods as free. */
  readonly excludePreemptibles?: boolean;
}

export interface Allocatable {
  /** What is left on the nodes that meet the minimum, after the adjustment if it was asked for. */
  readonly adjusted: Vector;
  /** The same, never adjusted. */
  readonly remaining: Vector;
  /** What is left on each node, whether or not it meets the minimum. */
  readonly byNode: ReadonlyMap<string, Vector>;
}

/** How much of these nodes can still be allocated. */
export function allocatableCapacity(
  nodes: Iterable<ClusterNode>,
  { minimum = EMPTY_VECTOR, adjust = false, excludePreemptibles = false }: AllocatableOptions = {},
): Allocatable {
  const adjusted = new Map<string, bigint>();
  const remaining = new Map<string, bigint>();
  const byNode = new Map<string, Vector>();
  for (const node of nodes) {
    const used = excludePreemptibles
      ? subtractToZero(node.used, node.usedByPreemptibles)
      : node.used;
    const left = subtractToZero(node.allocatable, used);
    byNode.set(node.name, left);
    if (!fitsWithin(minimum, left)) continue;
    addTo(remaining, left);
    addTo(adjusted, adjust ? leftAtDominantShare(node.allocatable, used) : left);
  }
  return { adjusted, remaining, byNode };
}

/** The share is kept as a fraction, and use is rounded up, so no room is ever invented. */
function leftAtDominantShare(allocatable: Vector, used: Vector): Vector {
  let [part, whole] = [0n, 1n];
  for (const [resource, total] of allocatable) {
    const taken = amountOf(used, resource);
    if (total > 0n && taken * whole > part * total) [part, whole] = [taken, total];
  }
  const left = new Map<string, bigint>();
  for (const [resource, total] of allocatable) {
    const grain = grainOf(resource);
    const taken = divideUp(total * part, whole * grain) * grain;
    left.set(resource, total > taken ? total - taken : 0n);
  }
  return left;
}
