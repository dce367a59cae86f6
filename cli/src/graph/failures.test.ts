import { expect, test } from "vitest";
import { describeFailures } from "./failures.ts";

const failed = (line, reason, message) => ({
  id: `Job/j${line}`,
  source: { file: "a.yaml", line },
  failure: { reason, message, vertex: "" },
});

test("a cause that many objects share takes one line, and hides no other", () => {
  const homeless = [1, 2, 3, 4].map((line) =>
    failed(line, "NOT_FOUND", 'namespaces "shop" not found'),
  );
  const slow = [5, 6].map((line) => failed(line, "TIMEOUT", "gave up"));
  expect(describeFailures([...homeless, ...slow])).toEqual([
    'a.yaml:1: Job/j1 and 3 others: namespaces "shop" not found (add it to the set, or run `kubectl create namespace shop`)',
    "a.yaml:5: Job/j5: gave up",
    "a.yaml:6: Job/j6: gave up",
  ]);
});

test("an immutable field keeps its name and the advice, but not its whole value", () => {
  const message = `spec.template: Invalid value: ${"x".repeat(2000)}: field is immutable`;
  const [short, whole] = describeFailures([
    failed(1, "IMMUTABLE", message),
    failed(2, "INVALID", message),
  ]);
  expect(short).toMatch(/spec.template: .{1,250}: field is immutable \(--recreate/);
  expect(whole).toContain(message);
});
