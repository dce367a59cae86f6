import { parseArgs } from "node:util";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { figure, printTable, verdict } from "./report.ts";

/** Linear growth would give 1 and quadratic 10. A sort and a larger heap's misses lie within this. */
export const MOST_GROWTH = 2;

/** What one unit of work costs, such as "A pass, µs for each node". Less is better. */
export interface UnitCost {
  readonly name: string;
  readonly usual: number;
  readonly tenfold: number;
}

/** `sizes` head the two columns, such as "5,000 nodes" and "50,000 nodes". */
export function printGrowth(
  sizes: readonly [usual: string, tenfold: string],
  costs: readonly UnitCost[],
): void {
  printTable(
    ["Cost of a unit", ...sizes, "Growth", `At most ${MOST_GROWTH}x`],
    costs.map(({ name, usual, tenfold }) => [
      name,
      figure(usual),
      figure(tenfold),
      `${figure(tenfold / usual)}x`,
      verdict(tenfold / usual <= MOST_GROWTH),
    ]),
  );
}

/** The smaller of the two sizes, which `--size` changes. */
export function usualSizeIn(args: string[], usual: number): number {
  const { values } = parseArgs({
    args,
    options: { size: { type: "string", default: `${usual}` } },
  });
  const size = Number(values.size);
  if (Number.isInteger(size) && size > 0 && size % 100 === 0) return size;
  throw new Error(`--size takes a multiple of 100, such as ${usual}`);
}

/** Measures at both sizes, and pairs the costs by name. */
export async function atBothSizes(
  usualSize: number,
  measure: (size: number) => Promise<Readonly<Record<string, number>>>,
): Promise<UnitCost[]> {
  const usual = await measure(usualSize);
  const tenfold = await measure(10 * usualSize);
  return Object.entries(usual).map(([name, cost]) => ({
    name,
    usual: cost,
    tenfold: tenfold[name] ?? NaN,
  }));
}

/** This process's CPU time for the work, its collections included, in µs for each of `units`. */
export async function cpuMicros(units: number, work: () => unknown): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / units;
}

export function liveHeapBytes(): number {
  setFlagsFromString("--expose-gc");
  runInNewContext("gc()");
  return process.memoryUsage().heapUsed;
}

/** As {@link atBothSizes}, after a run that is not counted: compiling would flatter the larger. */
export async function atBothSizesWarm(
  ...[usualSize, measure]: Parameters<typeof atBothSizes>
): Promise<UnitCost[]> {
  await measure(usualSize);
  return atBothSizes(usualSize, measure);
}
