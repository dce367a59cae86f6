import {
  amountOf,
  formatAmount,
  isMeasuredInBytes,
  parseVector,
  UNIT,
  type Vector,
} from "@paddock/resources";

export type Quantities = Readonly<Record<string, string>>;

const BINARY_UNITS = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

const LONGEST_EXACT_AMOUNT = 6;

export function vectorOf(quantities: Quantities | undefined): Vector {
  return parseVector(quantities, "");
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

/** Exact where that is short. A sum of `300M` and `1Gi` is exact only in bytes. */
export function readable(resource: string, quantity = "0"): string {
  if (quantity.length <= LONGEST_EXACT_AMOUNT) return quantity;
  return short(resource, amountOf(vectorOf({ [resource]: quantity }), resource));
}

export function listAmounts(amounts: Quantities): string {
  return Object.entries(amounts)
    .map(([resource, quantity]) => `${resource}=${readable(resource, quantity)}`)
    .sort()
    .join(", ");
}

/** CPU, memory, the others by name, and pod slots last. */
export function inOrder(resources: Iterable<string>): string[] {
  const rank = (name: string): number =>
    name === "cpu" ? 0 : name === "memory" ? 1 : name === "pods" ? 3 : 2;
  return [...new Set(resources)].sort().sort((a, b) => rank(a) - rank(b));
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
