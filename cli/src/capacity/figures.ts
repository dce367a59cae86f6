import type { NodeTotals } from "@paddock/api/capacity";
import {
  amountOf,
  formatAmount,
  isMeasuredInBytes,
  parseVector,
  UNIT,
  type Vector,
} from "@paddock/resources";

export type Quantities = Readonly<Record<string, string>>;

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

const BINARY_UNITS = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/** Every node has these, and few pods ask for them. */
const SELDOM_REQUESTED = /^(?:ephemeral-storage$|hugepages-|attachable-volumes-)/;
const [REQUESTED, UNAVAILABLE, FREE] = ["█", "▒", "·"];

export const LEGEND = `${REQUESTED} requested  ${UNAVAILABLE} unused, on nodes that take no pods  ${FREE} free`;

export function vectorOf(quantities: Quantities | undefined): Vector {
  return parseVector(quantities, "");
}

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

/** An amount at a glance, such as `12.5` or `1.4Ti`. It is rounded down, and so never promises. */
export function short(resource: string, milli: bigint): string {
  if (isMeasuredInBytes(resource)) {
    const steps = BINARY_UNITS.findLastIndex(
      (_, at) => at === 0 || milli >= UNIT << BigInt(10 * at),
    );
    return decimal(milli >> BigInt(10 * steps), 1) + BINARY_UNITS[steps];
  }
  if (milli < UNIT) return formatAmount(resource, milli);
  if (milli < 1_000_000n * UNIT) return decimal(milli, milli < 100n * UNIT ? 2 : 1);
  return milli < 1_000_000_000n * UNIT
    ? `${decimal(milli / 1_000_000n, 1)}M`
    : `${decimal(milli / 1_000_000_000n, 1)}G`;
}

function decimal(milli: bigint, places: number): string {
  const fraction = String(milli % UNIT)
    .padStart(3, "0")
    .slice(0, places)
    .replace(/0+$/, "");
  return fraction === "" ? String(milli / UNIT) : `${milli / UNIT}.${fraction}`;
}

/** Rounded down, so that 100% means full. */
export function percentOf(part: bigint, whole: bigint): string | undefined {
  if (whole === 0n) return undefined;
  const percent = (100n * part) / whole;
  return percent === 0n && part > 0n ? "<1%" : `${percent}%`;
}

/** Each part that is not zero gets a cell, so a bar looks full or empty only if it is. */
export function bar({ allocatable, free, unavailable }: Use, width: number): string {
  if (allocatable === 0n) return REQUESTED.repeat(width);
  const edge = (milli: bigint): number => Math.round((Number(milli) / Number(allocatable)) * width);
  let before = 0n;
  const cells = [allocatable - free - unavailable, unavailable, free].map((part) => {
    before += part;
    return part > 0n ? Math.max(1, edge(before) - edge(before - part)) : 0;
  });
  const widest = Math.max(...cells);
  const excess = cells.reduce((sum, count) => sum + count, -width);
  cells[cells.indexOf(widest)] = widest - excess;
  return [REQUESTED, UNAVAILABLE, FREE].map((mark, at) => mark.repeat(cells[at] ?? 0)).join("");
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
