export interface Target {
  readonly name: string;
  /** Undefined if what it needs was not run. */
  readonly measured: number | undefined;
  readonly bound: { readonly atLeast: number } | { readonly atMost: number };
  readonly unit: "%" | "x" | " MB" | " MiB" | "" | " ms";
}

export function whole(value: number): string {
  return Math.round(value).toLocaleString("en-US");
}

export function figure(value: number): string {
  return value < 10 ? value.toFixed(2) : whole(value);
}

export function verdict(met: boolean): string {
  return met ? "met" : "MISSED";
}

/** A Markdown table that also reads well in a terminal. */
export function printTable(header: readonly string[], rows: readonly string[][]): void {
  const widths = header.map((_, column) =>
    Math.max(...[header, ...rows].map((row) => row[column]?.length ?? 0)),
  );
  const line = (cells: readonly string[]): string => {
    const padded = widths.map((width, column) => {
      const cell = cells[column] ?? "";
      return column === 0 ? cell.padEnd(width) : cell.padStart(width);
    });
    return `| ${padded.join(" | ")} |`;
  };
  const rule = widths.map((width) => "-".repeat(width));
  console.log(["", ...[header, rule, ...rows].map(line)].join("\n"));
}

export function printTargets(targets: readonly Target[]): void {
  const rows = targets.flatMap(({ name, measured, bound, unit }) => {
    if (measured === undefined || Number.isNaN(measured)) return [];
    const [goal, met] =
      "atLeast" in bound
        ? [`at least ${bound.atLeast}${unit}`, measured >= bound.atLeast]
        : [`at most ${bound.atMost}${unit}`, measured <= bound.atMost];
    return [[name, goal, figure(measured) + unit, verdict(met)]];
  });
  if (rows.length > 0) printTable(["Target", "Goal", "Measured", ""], rows);
}
