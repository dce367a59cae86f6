import { Fault } from "./error.ts";
import type { Token } from "./lex.ts";
import { parseGoNumber, unquote } from "./literals.ts";
import { type Command, DEEPEST, type Operand, type Pipeline, type Term } from "./syntax.ts";

const CONSTANTS = new Map([
  ["true", true],
  ["false", false],
  ["nil", undefined],
]);

/** Consumes all of an action's remaining tokens. Only `range` may set two variables. */
export function parsePipeline(tokens: Token[], mostVariables = 1): Pipeline {
  const parsed = pipeline(tokens, mostVariables, 0);
  expectEnd(tokens);
  return parsed;
}

export function expectEnd([extra]: readonly Token[]): void {
  if (extra) throw new Fault(`unexpected ${extra.text}`);
}

function pipeline(tokens: Token[], mostVariables: number, depth: number): Pipeline {
  if (depth > DEEPEST) throw new Fault(`it is nested more than ${DEEPEST} deep`);
  const variables: string[] = [];
  let operator = ",";
  while (operator === "," && tokens[0]?.kind === "variable" && isOneOf(tokens[1], ", := =")) {
    variables.push(tokens.shift()?.text ?? "");
    operator = tokens.shift()?.text ?? "";
  }
  if (variables.length > mostVariables || (variables.length > 0 && operator === ",")) {
    throw new Fault("only range can set two variables, as in range $key, $value := …");
  }

  const commands = [command(tokens, depth)];
  while (isOneOf(tokens[0], "|")) {
    tokens.shift();
    if (!tokens[0] || isOneOf(tokens[0], ")")) break;
    commands.push(command(tokens, depth));
  }
  return { variables, assigns: operator === "=", commands };
}

function command(tokens: Token[], depth: number): Command {
  const head = operand(tokens, depth);
  if (head.term.kind === "constant" && head.term.value === undefined) {
    throw new Fault("nil can only be an argument");
  }
  const args: Operand[] = [];
  while (tokens[0]?.spaced && !isOneOf(tokens[0], "| )")) args.push(operand(tokens, depth));
  return { head, args };
}

function operand(tokens: Token[], depth: number): Operand {
  const token = tokens.shift();
  if (!token) throw new Fault("a value is missing");
  const first = term(token, tokens, depth);
  const fields = isField(token) ? [token.text.slice(1)] : [];
  if (first.kind === "constant" || token.text === ".") return { term: first, fields };
  for (let next = tokens[0]; next && isField(next) && !next.spaced; next = tokens[0]) {
    fields.push(next.text.slice(1));
    tokens.shift();
  }
  return { term: first, fields };
}

function term({ kind, text }: Token, rest: Token[], depth: number): Term {
  switch (kind) {
    case "field":
      return { kind: "dot" };
    case "variable":
      return { kind, name: text };
    case "word":
      if (CONSTANTS.has(text)) return { kind: "constant", value: CONSTANTS.get(text) };
      return { kind: "function", name: text };
    case "number":
      return { kind: "constant", value: numberOf(text) };
    case "quoted":
      return { kind: "constant", value: text.startsWith("'") ? codeOf(text) : unquote(text) };
    case "symbol": {
      if (text !== "(") throw new Fault(`unexpected ${text}`);
      const inner = pipeline(rest, 1, depth + 1);
      if (!isOneOf(rest.shift(), ")")) throw new Fault("( is not closed");
      return { kind: "group", pipeline: inner };
    }
  }
}

function numberOf(text: string): bigint | number {
  const value = parseGoNumber(text);
  if (value === undefined || (typeof value === "bigint" && BigInt.asIntN(64, value) !== value)) {
    throw new Fault(`${text} is not a 64-bit number`);
  }
  return value;
}

function codeOf(literal: string): bigint {
  const character = unquote(literal);
  if (!/^.$/su.test(character))
    throw new Fault(`${literal} is not one character: use "…" for text`);
  return BigInt(character.codePointAt(0) ?? 0);
}

function isField({ kind, text }: Token): boolean {
  return kind === "field" && text !== ".";
}

function isOneOf(token: Token | undefined, symbols: string): boolean {
  return token?.kind === "symbol" && symbols.split(" ").includes(token.text);
}
