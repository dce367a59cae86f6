import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonSizeProblem } from "./json-size.ts";

/** Each list and object, and each member after its first. */
function valuesIn(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  const members = Object.values(value);
  return members.reduce((sum, each) => sum + valuesIn(each), Math.max(1, members.length));
}

test("brackets, commas and quotes within strings count for nothing", () => {
  const awkward = fc.string({ unit: fc.constantFrom("\\", '"', "[", "{", ",", "a") });
  const values = fc.anything({ key: awkward, values: [awkward, fc.integer()] });
  const property = fc.property(values, (value) => {
    const [text, count] = [JSON.stringify(value), valuesIn(value)];
    expect(jsonSizeProblem([text], count)).toBeUndefined();
    expect(jsonSizeProblem([text, "[]"], count)).toBe(
      `has ${count + 1} values, and the limit is ${count}`,
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
