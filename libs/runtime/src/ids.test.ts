import { expect, test } from "vitest";
import { timeOrderedId } from "./ids.ts";

test("is a version 7 UUID that starts with its time", () => {
  expect(timeOrderedId(0x017f22e279b0 + 0.5)).toMatch(
    /^017f22e2-79b0-7[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/,
  );
});

test("sorts by time", () => {
  const ids = [0, 9, 10, 255, 256, 2 ** 32, 2 ** 48 - 1].map((ms) => timeOrderedId(ms));
  expect(ids.toSorted()).toEqual(ids);
});

test("differs within one millisecond", () => {
  expect(new Set(Array.from({ length: 1000 }, () => timeOrderedId(1))).size).toBe(1000);
});
