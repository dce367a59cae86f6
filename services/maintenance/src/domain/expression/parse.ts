import { LIMITS } from "../limits.ts";

export class ExpressionError extends Error {
  override readonly name = "ExpressionError";
}

export type Expression =
  | { readonly kind: "word"; readonly text: string }
  | { readonly kind: "prefix"; readonly operator: string; readonly operand: Expression }
  | {
      readonly kind: "infix";
      readonly operator: string;
      readonly left: Expression;
      readonly right: Expression;
    }
  | {
      readonly kind: "choice";
      readonly test: Expression;
      readonly yes: Expression;
      readonly no: Expression;
    };

export interface Grammar {
  /** The source of a pattern for a name or a number. */
  readonly word: string;
  readonly prefixes: readonly string[];
  /** From the loosest to the tightest. Each groups from the left. */
  readonly infixes: readonly (readonly string[])[];
  /** Whether it has `a ? b : c`. */
  readonly choices: boolean;
  /** What to say of an unexpected character. */
  readonly hint: string;
}

export function parseExpression(text: string, grammar: Grammar): Expression {
  const { prefixes, infixes, choices } = grammar;
  const symbols = ["(", ")", ...prefixes, ...infixes.flat(), ...(choices ? ["?", ":"] : [])];
  const tokens = tokenize(text, symbols, grammar);

  function expect(symbol: string): void {
    const token = tokens.shift();
    if (token !== symbol) throw unexpected(token, `"${symbol}"`);
  }

  function whole(): Expression {
    const test = infix(0);
    if (tokens[0] !== "?") return test;
    tokens.shift();
    const yes = whole();
    expect(":");
    return { kind: "choice", test, yes, no: whole() };
  }

  function infix(loosest: number): Expression {
    let left = operand();
    for (;;) {
      const [operator = ""] = tokens;
      const level = infixes.findIndex((operators) => operators.includes(operator));
      if (level < loosest) return left;
      tokens.shift();
      left = { kind: "infix", operator, left, right: infix(level + 1) };
    }
  }

  function operand(): Expression {
    const token = tokens.shift();
    if (token === "(") {
      const inner = whole();
      expect(")");
      return inner;
    }
    if (token && prefixes.includes(token))
      return { kind: "prefix", operator: token, operand: operand() };
    if (!token || symbols.includes(token)) throw unexpected(token, "a name");
    return { kind: "word", text: token };
  }

  const expression = whole();
  if (tokens.length > 0) throw unexpected(tokens[0], "an operator");
  return expression;
}

function tokenize(text: string, symbols: readonly string[], { word, hint }: Grammar): string[] {
  const longestFirst = symbols.toSorted((a, b) => b.length - a.length);
  const escaped = longestFirst.map((symbol) => symbol.replace(/[()*+?^|]/g, "\\$&"));
  const pattern = new RegExp(`(${word}|${escaped.join("|")})|\\S`, "gu");
  return Array.from(text.matchAll(pattern), ([character, token], count) => {
    // This also bounds the depth of the tree.
    if (count >= LIMITS.expressionTokens)
      throw new ExpressionError(`has more than ${LIMITS.expressionTokens} parts`);
    if (token === undefined)
      throw new ExpressionError(`cannot hold ${JSON.stringify(character)}: ${hint}`);
    return token;
  });
}

function unexpected(token: string | undefined, wanted: string): ExpressionError {
  const found = token === undefined ? "ends" : `has ${JSON.stringify(token.slice(0, 80))}`;
  return new ExpressionError(`${found} where ${wanted} should be`);
}
