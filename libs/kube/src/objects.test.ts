import { expect, test } from "vitest";
import { conditionOf, groupOf, nameKey, refOf } from "./objects.ts";

test("the core group has no name", () => {
  expect(["v1", "apps/v1"].map(groupOf)).toEqual(["", "apps"]);
});

test("an empty namespace is no namespace", () => {
  const ref = refOf({ apiVersion: "v1", kind: "Node", metadata: { name: "a", namespace: "" } });
  expect(ref).toStrictEqual({ apiVersion: "v1", kind: "Node", name: "a" });
  expect([nameKey(ref), nameKey({ namespace: "ns", name: "a" })]).toEqual(["a", "ns/a"]);
});

test("finds a condition in a status of any shape", () => {
  const ready = { type: "Ready", status: "True" };
  const find = (status: unknown) => conditionOf({ metadata: { name: "a" }, status }, "Ready");
  expect(find({ conditions: [null, { type: "Other", status: "True" }, ready] })).toBe(ready);
  for (const odd of [null, "up", { conditions: {} }, { conditions: [{ type: "Ready" }] }]) {
    expect(find(odd)).toBeUndefined();
  }
});
