import { expect, test } from "vitest";
import { isFlat, levelsOf, slackers } from "./flat.ts";

const MIB = 2 ** 20;

function hour(measure, valueAt, doneBy = (minute) => 10 * minute) {
  return Array.from({ length: 61 }, (_, minute) => ({
    atMs: minute * 60_000,
    readings:
      valueAt(minute) === undefined ? [] : [{ of: "leasing", measure, value: valueAt(minute) }],
    operations: { lease: doneBy(minute) },
  }));
}

test.each([
  ["fills in the warm-up", "store", (minute) => Math.min(minute, 20) * MIB, true],
  ["fills for longer", "store", (minute) => Math.min(minute, 30) * MIB, false],
  ["has one spike", "resident", (minute) => (minute === 60 ? 200 : 100) * MIB, true],
  ["gains 40 KB a minute", "live heap", (minute) => 50 * MIB + minute * 40_000, false],
  ["gains one in three minutes", "descriptors", (minute) => 30 + minute / 3, false],
  ["is never trimmed", "rows", (minute) => 2 * minute, false],
  ["first appears late", "objects", (minute) => (minute > 40 ? 100 : undefined), false],
])("a level that %s is judged so", (_, measure, valueAt, flat) => {
  expect(levelsOf(hour(measure, valueAt)).map(isFlat)).toEqual([flat]);
});

test("a client that stalls, or never gets anything done, is named", () => {
  const slackersIf = (doneBy) => slackers(hour("rows", () => 0, doneBy));
  expect(slackersIf((minute) => 10 * minute)).toEqual([]);
  expect(slackersIf((minute) => 10 * Math.min(minute, 55))).toEqual(["lease"]);
  expect(slackersIf(() => 0)).toEqual(["lease"]);
});
