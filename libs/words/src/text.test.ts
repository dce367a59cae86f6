import { expect, test } from "vitest";
import { roughly } from "./text.ts";

test("rounds a duration to what a person reads", () => {
  expect([-5, 250, 61_400, 12_029_000].map(roughly)).toEqual(["0s", "250ms", "1m1s", "3h20m"]);
});
