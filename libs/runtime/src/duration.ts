const UNIT_MS = new Map([
  ["ns", 1e-6],
  ["us", 1e-3],
  ["µs", 1e-3],
  ["μs", 1e-3],
  ["ms", 1],
  ["s", 1000],
  ["m", 60_000],
  ["h", 3_600_000],
]);

/** Go counts nanoseconds in an int64: about 292 years. */
export const LONGEST_DURATION_MS = 2 ** 63 / 1e6;

/** Reads a Go duration such as `1h30m0.5s` as milliseconds; undefined if it is not one. */
export function parseDuration(text: string): number | undefined {
  const unsigned = text.replace(/^[+-]/, "");
  if (unsigned === "0") return 0;
  const term = /(\d+(?:\.\d*)?|\.\d+)([^\d.]+)/y;
  let totalNs = 0;
  do {
    const match = term.exec(unsigned);
    const unitMs = UNIT_MS.get(match?.[2] ?? "");
    if (!match || unitMs === undefined) return undefined;
    totalNs += Math.round(Number(match[1]) * unitMs * 1e6);
  } while (term.lastIndex < unsigned.length);
  const totalMs = totalNs / 1e6;
  if (totalMs > LONGEST_DURATION_MS) return undefined;
  return text.startsWith("-") ? 0 - totalMs : totalMs;
}

/** What to tell someone whose text {@link parseDuration} refused. */
export function notADuration(text: string): string {
  return `${JSON.stringify(text)} is not a duration: write one like 30s, 10m or 1h30m`;
}

/** The shortest Go duration for a whole number of milliseconds, such as `1h30m`. */
export function formatDuration(ms: number): string {
  const total = Math.round(Math.abs(ms));
  const sign = ms < 0 ? "-" : "";
  if (total < 1000) return total === 0 ? "0s" : `${sign}${total}ms`;
  const parts: [number, string][] = [
    [Math.floor(total / 3_600_000), "h"],
    [Math.floor(total / 60_000) % 60, "m"],
    [(total % 60_000) / 1000, "s"],
  ];
  return sign + parts.map(([amount, unit]) => (amount === 0 ? "" : amount + unit)).join("");
}
