import { expect, test } from "vitest";
import { ANN_PUTS } from "../test/notebook.ts";
import { replayOf } from "./replay.ts";

const fingerprint = (fields: object) =>
  replayOf({ call: ANN_PUTS, request: { requestId: "r", ...fields } })?.fingerprint;

test("a request without an id is never replayed", () => {
  expect(replayOf({ call: ANN_PUTS, request: { requestId: "" } })).toBeUndefined();
  expect(fingerprint({ validateOnly: true })).toBeUndefined();
});

test("an id belongs to one caller and one method", () => {
  const scopes = [
    ["ann", "Put", "r"],
    ["bob", "Put", "r"],
    ["ann", "Get", "r"],
    ["ann", "Putr", "r"],
    ["ann", "Put", "rr"],
  ] as const;
  const keys = scopes.map(([caller, method, requestId]) =>
    replayOf({ call: { caller: { name: caller, groups: [] }, method }, request: { requestId } }),
  );
  expect(new Set(keys.map((replay) => replay?.key)).size).toBe(scopes.length);
});

test("a fingerprint ignores the order of a map, and fields that are unset", () => {
  expect(fingerprint({ map: { a: "1", b: "2" }, ttl: undefined })).toBe(
    fingerprint({ map: { b: "2", a: "1" } }),
  );
});

test("a fingerprint survives the addition of a field, at any depth", () => {
  const added = { text: "", count: 0, flag: false, list: [], map: {}, state: "STATE_UNSPECIFIED" };
  expect(fingerprint({ a: 1, items: [{ b: 2, ...added }], ...added })).toBe(
    fingerprint({ a: 1, items: [{ b: 2 }] }),
  );
});

test.each([
  ["an empty item", { a: ["", "x"] }, { a: ["x"] }],
  ["a value", { a: "1" }, { a: "2" }],
  ["a type", { a: "1" }, { a: 1 }],
  ["a list's order", { a: [1, 2] }, { a: [2, 1] }],
  ["a time", { a: new Date(1) }, { a: new Date(2) }],
])("a fingerprint changes with %s", (_, one, other) => {
  expect(fingerprint(one)).not.toBe(fingerprint(other));
});
