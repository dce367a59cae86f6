import { damaged } from "@paddock/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compileValueTest } from "./arithmetic.ts";
import { compileLogic } from "./logic.ts";
import { ExpressionError } from "./parse.ts";

function attempt(compile, text) {
  try {
    return compile(text);
  } catch (error) {
    if (error instanceof ExpressionError && error.message.length < 600) return undefined;
    throw error;
  }
}

const passed = (name) => name.startsWith("t");

/** Chains with their values, and only the brackets that the order of the operators calls for. */
const { or: chains } = fc.letrec((tie) => {
  const joined = (part, operator, holds) =>
    fc.array(tie(part), { minLength: 1, maxLength: 3 }).map((parts) => ({
      text: parts.map(({ text }) => text).join(operator),
      value: holds(parts.map(({ value }) => value)),
    }));
  return {
    or: joined("and", " || ", (values) => values.includes(true)),
    and: joined("operand", "&&", (values) => !values.includes(false)),
    operand: fc.oneof(
      { maxDepth: 3 },
      {
        arbitrary: fc
          .constantFrom("t", "t_2", "f", "é")
          .map((t) => ({ text: t, value: passed(t) })),
        weight: 3,
      },
      tie("operand").map(({ text, value }) => ({ text: `!${text}`, value: !value })),
      tie("or").map(({ text, value }) => ({ text: `(${text})`, value })),
    ),
  };
});

test("a chain has the value of its parts, and blames a check exactly when it fails", () => {
  const property = fc.property(chains, ({ text, value }) => {
    fc.pre(text.length <= 1000);
    const { holds, blame } = compileLogic(text);
    return holds(passed) === value && (blame(passed).size === 0) === value;
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("any text is refused, or is a chain that can be evaluated", () => {
  const texts = chains.map(({ text }) => text);
  const property = fc.property(damaged(texts, "( ) ! & | && || ? a".split(" ")), (text) => {
    const logic = attempt(compileLogic, text);
    return !logic || [...logic.blame(passed)].every((name) => logic.names.includes(name));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("any text is refused, or is a test that can judge any sample", () => {
  const operators = "+ - * / % ** ^ & | << >>".split(" ");
  const spaced = (...parts) => fc.tuple(...parts).map((all) => all.join(" "));
  const one = fc.constantFrom;
  const { truth } = fc.letrec((tie) => ({
    number: fc.oneof(
      { maxDepth: 4 },
      one("value", "0", "1", ".5", "64", "1e308", "1e999", "9223372036854775808"),
      spaced(one("-", "~"), tie("number")),
      spaced(tie("number"), one(...operators), tie("number")),
      spaced(one("("), tie("truth"), one("?"), tie("number"), one(":"), tie("number"), one(")")),
    ),
    truth: fc.oneof(
      { maxDepth: 3 },
      one("true", "false"),
      spaced(tie("number"), one("<", "<=", "==", "!=", ">"), tie("number")),
      spaced(one("(", "!("), tie("truth"), one("&&", "||"), tie("truth"), one(")")),
    ),
  }));
  let accepted = 0;
  const texts = damaged(truth, [...operators, ..."( ) ? : ! . e =".split(" ")]);
  const property = fc.property(texts, fc.double(), (text, sample) => {
    const holds = attempt(compileValueTest, text);
    if (holds) accepted++;
    return !holds || typeof holds(sample) === "boolean";
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
  expect(accepted).toBeGreaterThan(300);
});

test.each([
  ["brackets", (count) => `${"(".repeat(count / 2)}true${")".repeat(count / 2)}`],
  ["prefixes", (count) => `${"!".repeat(count)}true`],
  ["operators", (count) => `${"true&&".repeat(count / 2)}true`],
])("%s may fill the limit on parts, and no more", (_, textOf) => {
  expect(compileLogic(textOf(998)).blame(passed).size).toBe(0);
  expect(compileValueTest(textOf(998))(0)).toBe(true);
  for (const compile of [compileLogic, compileValueTest]) {
    expect(() => compile(textOf(1000))).toThrow("more than 1000 parts");
    expect(() => compile(textOf(1_000_000))).toThrow("more than 1000 parts");
  }
});
