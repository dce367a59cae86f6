import { expect, test } from "vitest";
import { toAcquireRequest } from "./request.ts";

test("the parts of a request add up, in order", () => {
  const request = {
    type: "gpu",
    count: 2,
    names: ["a"],
    clauses: [{ selector: "x" }],
    ttlMs: 1500,
  };
  expect(toAcquireRequest(request)).toMatchObject({
    clauses: [{ type: "gpu", count: 2 }, { name: "a" }, { selector: "x" }],
    ttl: { seconds: 1, nanos: 500_000_000 },
  });
});

test.for([
  ["type", {}],
  ["type", { names: [] }],
  ["count", { type: "gpu", count: 0 }],
  ["count", { type: "gpu", count: 1.5 }],
  ["count", { type: "gpu", count: 2 ** 32 + 1 }],
  ["count", { names: ["a"], count: 2 }],
  ["clauses[0].count", { clauses: [{ type: "gpu", count: -1 }] }],
  ["ttlMs", { type: "gpu", ttlMs: NaN }],
  ["ttlMs", { type: "gpu", ttlMs: 0 }],
  ["timeoutMs", { type: "gpu", timeoutMs: -1 }],
] as const)("names %s in refusing %j", ([field, request]) => {
  expect(() => toAcquireRequest(request)).toThrow(
    expect.objectContaining({ reason: "INVALID_FIELD", details: { field } }),
  );
});
