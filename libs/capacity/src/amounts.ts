import { amountOf, subtractToZero, UNIT, type Vector } from "@paddock/resources";
import type { ClusterNode } from "./records.ts";

/** What is left of each resource that a node has. It is never negative. */
export function freeOn({ allocatable, used }: ClusterNode): Vector {
  return subtractToZero(allocatable, used);
}

export function divideUp(value: bigint, divisor: bigint): bigint {
  return (value + divisor - 1n) / divisor;
}

/** The smallest amount of a resource that can be asked for: only CPU comes in fractions. */
export function grainOf(resource: string): bigint {
  return resource === "cpu" ? 1n : UNIT;
}

/** How many shapes it takes to cover `wanted` in every resource that a shape has. */
export function shapesToCover(wanted: Vector, shape: Vector): number {
  let most = 0n;
  for (const [resource, milli] of shape) {
    const needed = milli > 0n ? divideUp(amountOf(wanted, resource), milli) : 0n;
    if (needed > most) most = needed;
  }
  return Number(most);
}

/** Adds to a running sum in place. */
export function addTo(sum: Map<string, bigint>, vector: Vector): void {
  for (const [resource, milli] of vector) sum.set(resource, amountOf(sum, resource) + milli);
}

/** By code unit, so that no order depends on a locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
