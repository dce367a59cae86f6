import { expect, test } from "vitest";
import { exactly, short, vectorOf } from "./figures.ts";

test.each([
  ["cpu", "0", "0"],
  ["cpu", "250m", "250m"],
  ["cpu", "15999m", "15.99"],
  ["cpu", "125514", "125514"],
  ["memory", "1023", "1023"],
  ["memory", "1Gi", "1Gi"],
  ["memory", "1G", "953.6Mi"],
  ["memory", "612028416Mi", "583.6Ti"],
  ["titus/network", "2500M", "2.5G"],
])("%s of %s is shown as %s", (resource, quantity, shown) => {
  expect(short(resource, vectorOf({ [resource]: quantity }).get(resource))).toBe(shown);
});

test("a request is listed exactly, with CPU first and no slot", () => {
  expect(exactly({ pods: "1", "a.io/b": "1", memory: "1537Mi", cpu: "1001m" })).toBe(
    "cpu=1001m, memory=1537Mi, a.io/b=1",
  );
});
