import type { NodeTotals, Pool, PoolStatus, Sizing, Taint } from "@paddock/api/capacity";
import { amountOf, type Vector } from "@paddock/resources";
import { inOrder, type Quantities, vectorOf } from "./figures.ts";
import { plural } from "./text.ts";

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

const COUNTED_CLASSES = ["active", "bootstrapping", "cordoned", "broken", "leaving"] as const;

export const DEFINERS: Partial<Record<Pool["origin"], string>> = {
  ORIGIN_NODES: "its nodes' labels",
  ORIGIN_API: "the API",
  ORIGIN_CONFIG: "the pools file",
  ORIGIN_TITUS: "a Titus ResourcePoolConfig",
};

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

/** Such as `3 nodes (2 active, 1 cordoned)`. */
export function describeNodes(status: PoolStatus | undefined): string {
  const total = status?.total?.nodes ?? 0;
  const classes = COUNTED_CLASSES.filter((name) => status?.[name]?.nodes);
  const counts = classes.map((name) => `${status?.[name]?.nodes} ${name}`).join(", ");
  const excluded = status?.excludedNodes ? ` and ${status.excludedNodes} excluded` : "";
  return (
    plural(total, "node") +
    (total === (status?.active?.nodes ?? 0) ? "" : ` (${counts})`) +
    excluded
  );
}

/** Such as `4 (from 0 to 10, 1 not provisioned)`. */
export function describeSize({ size, rules, status }: Pool): string | undefined {
  const remarks = [
    rules && `from ${rules.minSize} to ${rules.maxSize}`,
    status?.notProvisionedShapes && `${status.notProvisionedShapes} not provisioned`,
  ].filter(Boolean);
  if (size === undefined) return remarks[0] || undefined;
  return remarks.length > 0 ? `${size} (${remarks.join(", ")})` : String(size);
}

/** Such as `should grow from 2 to 5`. Undefined if it is right as it is. */
export function describeAdvice({
  currentSize,
  recommendedSize,
  neededSize,
}: Sizing): string | undefined {
  const capped =
    neededSize > recommendedSize ? `needs ${neededSize}, which its rules do not allow` : "";
  if (recommendedSize === currentSize) return capped || undefined;
  const verb = recommendedSize > currentSize ? "should grow" : "could shrink";
  return `${verb} from ${currentSize} to ${recommendedSize}${capped && `, and ${capped}`}`;
}

export function describeTaints(taints: readonly Taint[] = []): string {
  return taints
    .map(({ key, value, effect }) => `${key}${value && `=${value}`}:${effect}`)
    .join(", ");
}
