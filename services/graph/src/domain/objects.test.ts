import { expect, test } from "vitest";
import { atVersionOf } from "./objects.ts";

const live = {
  apiVersion: "v1",
  kind: "A",
  metadata: { name: "a", uid: "u", resourceVersion: "7" },
};

test("binding a manifest to a version keeps its large integers", () => {
  expect(atVersionOf(live, '{"metadata":{},"s":"a 9007199254740993","n":9007199254740993}')).toBe(
    '{"metadata":{"uid":"u","resourceVersion":"7"},"s":"a 9007199254740993","n":9007199254740993}',
  );
});

test("a manifest's own version stands", () => {
  expect(atVersionOf(live, '{"metadata":{"resourceVersion":"1"}}')).toContain('Version":"1"');
});
