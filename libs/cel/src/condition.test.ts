import { expect, test } from "vitest";
import { CelError, CelTimeout, compileCondition } from "./index.ts";

const self = {
  spec: { replicas: 3, ratio: 0.5, constructor: "x", $typeName: "y" },
  status: { phase: "Bound", conditions: [{ type: "Ready", status: "True" }], reason: null },
};

function evaluate(text: string) {
  const condition = compileCondition(text, ["self"]);
  if (condition instanceof CelError) throw new Error(condition.message);
  return condition({ self });
}

test.each([
  ["self.spec.replicas - 1 == 2", true],
  ["self.spec.ratio > 0.75", false],
  ["self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')", true],
  ["has(self.status.missing)", false],
  ["self.status.reason == null", true],
  ["self.status.phase.lowerAscii().matches('^bo')", true],
  ["strings.quote(self.spec.constructor) == '\"x\"'", true],
  ["type(self.spec.replicas) == int && dyn(1) in {1: 2}", true],
])("%s is %s", (text, want) => {
  expect(evaluate(text)).toBe(want);
});

test.each([
  ["self.status.missing == 1", /missing/],
  ["self.status.phase", /type string, not true or false/],
])("%s has no value", (text, want) => {
  expect(evaluate(text)).toEqual({ message: expect.stringMatching(want) });
});

test.each([
  ["nothing", " ", /empty/],
  ["a syntax error", "self.a ==", /^at 1:\d+/],
  ["another variable", "status.phase == 'Bound'", /"status" is not defined: use self/],
  ["a loop's variable outside it", "[1].all(x, true) && x", /"x" is not defined/],
  ["an unknown function", "self.a.beginsWith('b')", /no function "beginsWith"/],
  ["three nested loops", "self.all(a, self.all(b, self.all(c, true)))", /nest only 2/],
  ["a long expression", "true && ".repeat(300) + "true", /the limit is 2048/],
  ["unclosed brackets", "[".repeat(400) + "1 +", /nested too deeply|^at /],
  ["deep brackets", "(".repeat(2000), /nested too deeply|^at /],
])("%s does not compile", (_, text, want) => {
  expect(compileCondition(text, ["self"])).toEqual({ message: expect.stringMatching(want) });
});

test("data that is too deep for the stack is an error, and not a throw", () => {
  const deep = JSON.parse("[".repeat(50_000) + "]".repeat(50_000));
  expect(compileCondition("true", ["self"])({ self: deep })).toBeInstanceOf(CelError);
});

test("an evaluation that would not end is cut off, and the next one works", () => {
  const condition = compileCondition("self.all(a, self.all(b, a + b >= 0))", ["self"]);
  const numbers = (length) => ({ self: Array.from({ length }, (_, n) => n) });
  expect(condition(numbers(100_000))).toBeInstanceOf(CelTimeout);
  expect(condition(numbers(3))).toBe(true);
});
