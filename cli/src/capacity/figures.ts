import type { NodeTotals } from "@paddock/api/capacity";
import { amountOf, formatAmount, type Vector } from "@paddock/resources";
import { MARKS, type Quantities, short, vectorOf } from "../shared/figures.ts";

/** Of one resource, on some nodes. */
export interface Use {
  readonly resource: string;
  readonly allocatable: bigint;
  readonly requested: bigint;
  /** On active nodes. */
  readonly free: bigint;
  /** Not requested, but on nodes that take no pods. */
  readonly unavailable: bigint;
}

/** Every node has these, and few pods ask for them. */
const SELDOM_REQUESTED = /^(?:ephemeral-storage$|hugepages-|attachable-volumes-)/;

export const LEGEND = `${MARKS.used} requested  ${MARKS.unavailable} unused, on nodes that take no pods  ${MARKS.free} free`;

/** CPU, memory, the others by name, and pod slots last. */
export function inOrder(resources: Iterable<string>): string[] {
  const rank = (name: string): number =>
    name === "cpu" ? 0 : name === "memory" ? 1 : name === "pods" ? 3 : 2;
  return [...new Set(resources)].sort().sort((a, b) => rank(a) - rank(b));
}

/** The resources that are worth a row or a column. */
export function shownResources(allocatable: Vector, requested: Vector): string[] {
  return inOrder([...allocatable.keys(), ...requested.keys()]).filter(
    (name) =>
      amountOf(requested, name) > 0n ||
      (amountOf(allocatable, name) > 0n && !SELDOM_REQUESTED.test(name)),
  );
}

export function usesOf(
  total: Omit<NodeTotals, "nodes"> | undefined,
  schedulable: Quantities | undefined,
): Use[] {
  const [allocatable, requested] = [vectorOf(total?.allocatable), vectorOf(total?.requested)];
  const [unused, free] = [vectorOf(total?.free), vectorOf(schedulable)];
  return shownResources(allocatable, requested).map((resource) => ({
    resource,
    allocatable: amountOf(allocatable, resource),
    requested: amountOf(requested, resource),
    free: amountOf(free, resource),
    unavailable: amountOf(unused, resource) - amountOf(free, resource),
  }));
}

/** Exactly, as the flags take them: `cpu=2, memory=4Gi`. A pod's own slot goes without saying. */
export function exactly(quantities: Quantities | undefined): string {
  return listed(quantities, formatAmount);
}

/** The same at a glance, for sums. */
export function inShort(quantities: Quantities | undefined): string {
  return listed(quantities, short);
}

function listed(quantities: Quantities | undefined, format: typeof short): string {
  const vector = vectorOf(quantities);
  return inOrder(vector.keys())
    .filter((name) => name !== "pods" && amountOf(vector, name) > 0n)
    .map((name) => `${name}=${format(name, amountOf(vector, name))}`)
    .join(", ");
}
