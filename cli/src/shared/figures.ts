import { isMeasuredInBytes } from "@paddock/resources";
import type { Quantities } from "@paddock/words";

/** A whole and two of its parts. The rest of it is used. */
export interface Shares {
  readonly whole: bigint;
  readonly free: bigint;
  readonly unavailable?: bigint;
}

export const MARKS = { used: "█", unavailable: "▒", free: "·" };

const BAR_WIDTH = 20;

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
