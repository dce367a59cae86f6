import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatDuration, notADuration, parseDuration } from "./duration.ts";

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
  const milliseconds = fc.integer({ min: -9e9, max: 9e9 });
  fc.assert(
    fc.property(milliseconds, (ms) => parseDuration(formatDuration(ms)) === ms),
    { seed: 1, numRuns: 2000 },
  );
});

test("quotes the text that it refuses", () => {
  expect(notADuration("1d\n")).toMatch(/^"1d\\n" is not a duration/);
});
