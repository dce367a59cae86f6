import { expect, test } from "vitest";
import { BoskosMetrics } from "./metrics.ts";

test("types that come and go make no more than a thousand labels, and one for the rest", () => {
  const types = new Set();
  const metrics = new BoskosMetrics({
    createHistogram: () => ({ record: (_, { type }) => types.add(type) }),
  });
  const lease = { createdAtMs: 0, grantedAtMs: 0, state: "free", heldState: "busy" };
  for (let type = 0; type < 1100; type++) metrics.granted(`type-${type}`, lease);
  expect([...types].slice(999)).toEqual(["type-999", "other"]);
});
