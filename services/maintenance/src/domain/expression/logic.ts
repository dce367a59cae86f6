import type { CheckChain } from "../checks/types.ts";
import { type Expression, type Grammar, parseExpression } from "./parse.ts";

const GRAMMAR: Grammar = {
  word: "[\\p{L}\\p{Nd}_]+",
  prefixes: ["!"],
  infixes: [["||"], ["&&"]],
  choices: false,
  hint: 'a check\'s name has only letters, digits and "_", and the operators are !, && and ||',
};

type Passed = (name: string) => boolean;

export interface Logic extends Pick<CheckChain, "holds" | "blame"> {
  /** Each name once, in the order of first mention. */
  readonly names: readonly string[];
}

/** Compiles a check chain such as `a && !(b || c)`. Throws an `ExpressionError`. */
export function compileLogic(text: string): Logic {
  const root = parseExpression(text, GRAMMAR);
  return {
    names: [...new Set(namesIn(root))],
    holds: (passed) => holds(root, passed),
    blame: (passed) => new Set(blame(root, true, passed)),
  };
}

function namesIn(expression: Expression): string[] {
  return expression.kind === "word" ? [expression.text] : partsOf(expression).flatMap(namesIn);
}

function holds(expression: Expression, passed: Passed): boolean {
  if (expression.kind === "word") return passed(expression.text);
  const values = partsOf(expression).map((part) => holds(part, passed));
  if (expression.kind !== "infix") return !values[0];
  return expression.operator === "&&" ? !values.includes(false) : values.includes(true);
}

/** The names that keep an expression from having the wanted value. */
function blame(expression: Expression, wanted: boolean, passed: Passed): string[] {
  if (holds(expression, passed) === wanted) return [];
  if (expression.kind === "word") return [expression.text];
  const wantedOfParts = expression.kind === "prefix" ? !wanted : wanted;
  return partsOf(expression).flatMap((part) => blame(part, wantedOfParts, passed));
}

function partsOf(expression: Expression): Expression[] {
  if (expression.kind === "infix") return [expression.left, expression.right];
  return expression.kind === "prefix" ? [expression.operand] : [];
}
