import { expect, test } from "vitest";
import { count, durationMs, pastTime, positiveDurationMs } from "./options.ts";

test("reads durations, counts and times", () => {
  expect([durationMs("0"), durationMs("1m30s"), positiveDurationMs("1ns")]).toEqual([0, 90_000, 1]);
  expect(count("12")).toBe(12);
  expect(pastTime("2030-01-31").toISOString()).toBe("2030-01-31T00:00:00.000Z");
  expect(pastTime("2030-01-31T09:00:00+02:00").toISOString()).toBe("2030-01-31T07:00:00.000Z");
});

test.for([
  [durationMs, "5", "is not a duration"],
  [durationMs, "-1s", "negative"],
  [positiveDurationMs, "0s", "longer than zero"],
  [count, "0", "from 1 up"],
  [count, "1e3", "whole number"],
  [count, "4294967297", "too large"],
  [pastTime, "2030-02-31", "Give a duration"],
  [pastTime, "2030-13-01", "Give a duration"],
  [pastTime, "2030-01-31T09:00:00", "Give a duration"],
] as const)("case %#: refuses what it cannot read exactly", ([parse, text, message]) => {
  expect(() => parse(text)).toThrow(message);
});
