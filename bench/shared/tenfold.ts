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
