import { type Expression, ExpressionError, type Grammar, parseExpression } from "./parse.ts";

const GRAMMAR: Grammar = {
  word: "(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][+-]?\\d+)?|[A-Za-z_]\\w*",
  prefixes: ["!", "-", "~"],
  infixes: [
    ["||"],
    ["&&"],
    ["==", "!=", "<", "<=", ">", ">="],
    ["^", "&", "|"],
    ["<<", ">>"],
    ["+", "-"],
    ["*", "/", "%"],
    ["**"],
  ],
  choices: true,
  hint: "write arithmetic, comparisons and logic over value, as in value < 0.5",
};

/** Truth values are computed as 1 and 0, and any number but 0 is true. */
interface Compiled {
  readonly isTruth: boolean;
  at(value: number): number;
}

type Operation<Result> = (a: number, b: number) => Result;

const bitwise = (operate: (a: bigint, b: bigint) => bigint): Operation<number> => {
  const whole = (x: number) => BigInt(Number.isFinite(x) ? Math.trunc(x) : 0);
  return (a, b) => Number(BigInt.asIntN(64, operate(whole(a), whole(b))));
};
const shift = (bits: bigint) => (bits < 0 || bits > 64 ? 64n : bits);

const ARITHMETIC: Partial<Record<string, Operation<number>>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  "**": (a, b) => a ** b,
  "^": bitwise((a, b) => a ^ b),
  "&": bitwise((a, b) => a & b),
  "|": bitwise((a, b) => a | b),
  "<<": bitwise((a, b) => a << shift(b)),
  ">>": bitwise((a, b) => a >> shift(b)),
};

const COMPARISONS: Partial<Record<string, Operation<boolean>>> = {
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

const LOGIC: Partial<Record<string, Operation<boolean>>> = {
  "&&": (a, b) => a !== 0 && b !== 0,
  "||": (a, b) => a !== 0 || b !== 0,
  "==": (a, b) => (a !== 0) === (b !== 0),
  "!=": (a, b) => (a !== 0) !== (b !== 0),
};

/** Compiles a test of a sample, in the numeric part of gval. Throws an `ExpressionError`. */
export function compileValueTest(text: string): (value: number) => boolean {
  const compiled = compile(parseExpression(text, GRAMMAR));
  return (value) => compiled.at(value) !== 0;
}

function compile(expression: Expression): Compiled {
  switch (expression.kind) {
    case "word":
      return word(expression.text);
    case "prefix": {
      const operand = compile(expression.operand);
      if (expression.operator === "!") return infix("==", operand, word("false"));
      return infix(expression.operator === "-" ? "*" : "^", operand, {
        isTruth: false,
        at: () => -1,
      });
    }
    case "infix":
      return infix(expression.operator, compile(expression.left), compile(expression.right));
    case "choice": {
      const [test, yes, no] = [
        compile(expression.test),
        compile(expression.yes),
        compile(expression.no),
      ];
      return {
        isTruth: yes.isTruth || no.isTruth,
        at: (value) => (test.at(value) === 0 ? no : yes).at(value),
      };
    }
  }
}

function word(text: string): Compiled {
  if (text === "value") return { isTruth: false, at: (value) => value };
  if (text === "true" || text === "false")
    return { isTruth: true, at: () => Number(text === "true") };
  if (/^[\d.]/.test(text)) return { isTruth: false, at: () => Number(text) };
  throw new ExpressionError(
    `cannot use ${JSON.stringify(text.slice(0, 80))}: the only name is value`,
  );
}

function infix(operator: string, left: Compiled, right: Compiled): Compiled {
  const numeric =
    left.isTruth || right.isTruth ? undefined : (ARITHMETIC[operator] ?? COMPARISONS[operator]);
  const operate = numeric ?? LOGIC[operator];
  if (!operate)
    throw new ExpressionError("uses true or false as a number: join comparisons with &&");
  return {
    isTruth: !(operator in ARITHMETIC),
    at: (value) => Number(operate(left.at(value), right.at(value))),
  };
}
