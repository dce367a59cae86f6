const UNIT_NS = new Map([
  ["ns", 1],
  ["us", 1e3],
  ["µs", 1e3],
  ["μs", 1e3],
  ["ms", 1e6],
  ["s", 1e9],
  ["m", 60e9],
  ["h", 3600e9],
]);

/** Reads a Go duration such as `1h30m0.5s` as milliseconds; undefined if it is not one. */
export function parseDuration(text: string): number | undefined {
  const unsigned = text.replace(/^[+-]/, "");
  if (unsigned === "0") return 0;
  const term = /(?=\.?\d)(\d*)(?:\.(\d{0,19})\d*)?([^\d.]+)/y;
  let totalNs = 0n;
  do {
    const [, whole = "", fraction = "", unit = ""] = term.exec(unsigned) ?? [];
    const unitNs = UNIT_NS.get(unit);
    if (unitNs === undefined || Number(whole) > 2 ** 63) return undefined;
    const fractionNs = Math.trunc(Number(fraction) * (unitNs / 10 ** fraction.length));
    totalNs += BigInt(whole) * BigInt(unitNs) + BigInt(fractionNs);
  } while (term.lastIndex < unsigned.length);
  if (text.startsWith("-")) totalNs = -totalNs;
  if (BigInt.asIntN(64, totalNs) !== totalNs) return undefined;
  // Years of nanoseconds are more than a number holds exactly.
  return totalNs % 1_000_000n === 0n ? Number(totalNs / 1_000_000n) : Number(totalNs) / 1e6;
}

/** What to tell someone whose text {@link parseDuration} refused. */
export function notADuration(text: string): string {
  const shown = text.length > 80 ? `${text.slice(0, 80)}…` : text;
  return `${JSON.stringify(shown)} is not a duration: ${adviceOn(text)}`;
}

function adviceOn(text: string): string {
  if (parseDuration(text) === undefined) {
    // With small numbers, only the form can be at fault.
    const form = text.replace(/\d+/g, "1");
    if (parseDuration(form) !== undefined) return "the longest is about 292 years (2562047h)";
    if (parseDuration(form.replaceAll("d", "h")) !== undefined) {
      return "there is no unit for days, so write 24h for each";
    }
  }
  return "write one like 30s, 10m or 1h30m";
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
