import { readFileSync } from "node:fs";
import { damaged } from "@paddock/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatDuration, notADuration, parseDuration } from "./duration.ts";
import { LONGEST_DURATION_MS } from "./limits.ts";

const LONGEST_MS = Math.floor(LONGEST_DURATION_MS);

// Answers from Go's time.ParseDuration.
const { durations } = JSON.parse(
  readFileSync(new URL("testdata/durations.json", import.meta.url), "utf8"),
);

for (const { input, valid, nanoseconds } of durations) {
  test(`reads ${JSON.stringify(input)} as Go does`, () => {
    expect(parseDuration(input)).toBe(valid ? Number(nanoseconds) / 1e6 : undefined);
  });
}

test("refuses a very long number", () => {
  expect(parseDuration(`${"9".repeat(100_000)}s`)).toBeUndefined();
  expect(parseDuration(`1.${"0".repeat(1000)}`)).toBeUndefined();
});

test.each([
  [0, "0s"],
  [999, "999ms"],
  [1500, "1.5s"],
  [5_400_000, "1h30m"],
  [3_601_000, "1h1s"],
  [-300_000, "-5m"],
])("writes %d ms as %s", (ms, text) => {
  expect(formatDuration(ms)).toBe(text);
});

test("reads back what it writes", () => {
  const milliseconds = fc.integer({ min: -LONGEST_MS, max: LONGEST_MS });
  fc.assert(
    fc.property(milliseconds, (ms) => parseDuration(formatDuration(ms)) === ms),
    { seed: 1, numRuns: 2000 },
  );
});

test("any text is refused, or is the sum of its terms", () => {
  const term = /(\d+\.?\d*|\.\d+)(ns|[uµμm]s|[smh])/g;
  const unitMs = { ns: 1e-6, us: 1e-3, µs: 1e-3, μs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 36e5 };
  const texts = fc.stringMatching(/^[+-]?((\d{1,3}|\d{0,21}\.\d{1,25})(ns|[uµm]s|[smh])){1,4}$/);
  const property = fc.property(damaged(texts, "0 9 . - + e d h m s".split(" ")), (text) => {
    const terms = [...text.matchAll(term)].map(([, number, unit]) => Number(number) * unitMs[unit]);
    const size = terms.reduce((sum, ms) => sum + ms, 0);
    const isWellFormed = new RegExp(`^[+-]?(0|(${term.source})+)$`).test(text);
    const ms = parseDuration(text);
    if (!isWellFormed || size > LONGEST_DURATION_MS) return ms === undefined;
    // Each term loses what is less than a nanosecond.
    return Math.abs(ms - (text.startsWith("-") ? -size : size)) <= 1e-5 + size * 1e-14;
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("quotes the text that it refuses", () => {
  expect(notADuration("1d\n")).toMatch(/^"1d\\n" is not a duration/);
  expect(notADuration("9".repeat(100_000))).toMatch(/^"9{80}…" is not a duration/);
});

test.each([
  ["the longest is about 292 years (2562047h)", ["2562048h", "2562047h48m", "9999999999.5s"]],
  ["there is no unit for days, so write 24h for each", ["1d", "1.5d", "2d12h"]],
  ["write one like 30s, 10m or 1h30m", ["", "5", "d", "1day", "2562048x", "-5s"]],
])("advises: %s", (advice, texts) => {
  for (const text of texts) {
    expect(notADuration(text)).toBe(`"${text}" is not a duration: ${advice}`);
  }
});
