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
  ["request", "gpu"],
  ["request", null],
  ["ttl", { type: "gpu", ttl: "5s" }],
  ["constructor", { type: "gpu", constructor: 1 }],
  ["ttlMs", { type: "gpu", ttlMs: "5000" }],
  ["names", { names: "rig-1" }],
  ["names[1]", { names: ["rig-1", undefined] }],
  ["selector", { selector: { zone: "a" } }],
  ["clauses", { clauses: { type: "gpu" } }],
  ["clauses[0]", { clauses: ["gpu"] }],
  ["clauses[0].labels", { clauses: [{ type: "gpu", labels: "zone=a" }] }],
  ["clauses[0].selector", { clauses: [{ selector: { zone: "a" } }] }],
] as const)("names %s in refusing %j", ([field, request]) => {
  expect(() => toAcquireRequest(request)).toThrow(
    expect.objectContaining({ reason: "INVALID_FIELD", details: { field } }),
  );
});
