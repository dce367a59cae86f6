import {
  formatAmount,
  isMeasuredInBytes,
  parseVector,
  UNIT,
  type Vector,
} from "@paddock/resources";

export type Quantities = Readonly<Record<string, string>>;

/** A whole and two of its parts. The rest of it is used. */
export interface Shares {
  readonly whole: bigint;
  readonly free: bigint;
  readonly unavailable?: bigint;
}

export const MARKS = { used: "█", unavailable: "▒", free: "·" };

const BAR_WIDTH = 20;
const BINARY_UNITS = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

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

/** Each part that is not zero gets a cell, so a bar looks full or empty only if it is. */
export function bar({ whole, free, unavailable = 0n }: Shares, width = BAR_WIDTH): string {
  if (whole === 0n) return MARKS.used.repeat(width);
  const edge = (milli: bigint): number => Math.round((Number(milli) / Number(whole)) * width);
  let before = 0n;
  const cells = [whole - free - unavailable, unavailable, free].map((part) => {
    before += part;
    return part > 0n ? Math.max(1, edge(before) - edge(before - part)) : 0;
  });
  const widest = Math.max(...cells);
  const excess = cells.reduce((sum, count) => sum + count, -width);
  cells[cells.indexOf(widest)] = widest - excess;
  return [MARKS.used, MARKS.unavailable, MARKS.free]
    .map((mark, at) => mark.repeat(cells[at] ?? 0))
    .join("");
}

/** A warning for each size such as `memory=64` or `memory=512m`, which is valid and never meant. */
export function doubtsAboutUnits(quantities: Quantities): string[] {
  return Object.entries(quantities).flatMap(([resource, quantity]) => {
    const [, number, milli] = /^(\d{1,5}(?:\.\d+)?)(m?)$/.exec(quantity) ?? [];
    if (!isMeasuredInBytes(resource) || !Number(number)) return [];
    const [unit, meant] = milli ? ["thousandths of a byte", "Mi"] : ["bytes", "Mi or Gi"];
    return [`${resource}=${quantity} is in ${unit}: did you mean ${meant}?`];
  });
}
