import { LIMITS } from "../limits.ts";
import { TemplateError } from "./error.ts";

export interface Token {
  readonly kind: "field" | "variable" | "word" | "number" | "quoted" | "symbol";
  readonly text: string;
  /** Whether white space comes before it: `.A.B` is one operand, and `.A .B` two. */
  readonly spaced: boolean;
}

/** Plain text, or the tokens between `{{` and `}}`. */
export type Piece = string | { readonly line: number; readonly tokens: Token[] };

const SPACE = " \t\r\n";
const COMMENT = /\/\*[^]*?\*\//y;
const CLOSE = /[ \t\r\n]-\}\}[ \t\r\n]*|\}\}/y;
const PATTERNS: readonly (readonly [Token["kind"], RegExp])[] = [
  ["number", /[+-]?\.?\d(?:[eEpP][+-]|[\w.])*/y],
  ["field", /\.[\p{L}\p{Nd}_]*/uy],
  ["variable", /\$[\p{L}\p{Nd}_]*/uy],
  ["word", /[\p{L}_][\p{L}\p{Nd}_]*/uy],
  ["quoted", /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`/y],
  ["symbol", /:=|[=|(),]/y],
];

/** Splits a template into pieces, dropping comments and the space that `{{-` and `-}}` trim. */
export function lex(source: string): Piece[] {
  if (source.length > LIMITS.templateCharacters) {
    throw new TemplateError(1, `it is longer than ${LIMITS.templateCharacters} characters`);
  }
  const pieces: Piece[] = [];
  let at = 0;
  let line = 1;

  function advance(length: number): string {
    const text = source.slice(at, (at += length));
    line += text.split("\n").length - 1;
    return text;
  }

  function take(pattern: RegExp): string | undefined {
    pattern.lastIndex = at;
    const match = pattern.exec(source);
    return match ? advance(match[0].length) : undefined;
  }

  function token(spaced: boolean): Token {
    for (const [kind, pattern] of PATTERNS) {
      const text = take(pattern);
      if (text !== undefined) return { kind, text, spaced };
    }
    const character = source.charAt(at);
    if ("\"'`".includes(character)) throw new TemplateError(line, "a quote is not closed");
    throw new TemplateError(line, `unexpected ${JSON.stringify(character)} between {{ and }}`);
  }

  function action(): Piece {
    const piece = { line, tokens: [] as Token[] };
    for (let spaced = false; take(CLOSE) === undefined;) {
      if (at === source.length) throw new TemplateError(piece.line, "{{ is not closed");
      const space = SPACE.includes(source.charAt(at));
      if (space) advance(1);
      else piece.tokens.push(token(spaced));
      if (piece.tokens.length > LIMITS.templateTokens) {
        throw new TemplateError(
          piece.line,
          `an action has more than ${LIMITS.templateTokens} parts`,
        );
      }
      spaced = space;
    }
    return piece;
  }

  for (let open = source.indexOf("{{"); open !== -1; open = source.indexOf("{{", at)) {
    const text = advance(open - at);
    const trims = take(/\{\{(?:-[ \t\r\n])?/y) !== "{{";
    pieces.push(trims ? trimEnd(text) : text);
    if (!source.startsWith("/*", at)) pieces.push(action());
    else if (take(COMMENT) === undefined || take(CLOSE) === undefined) {
      throw new TemplateError(line, "a comment must end with */}}");
    }
  }
  pieces.push(source.slice(at));
  return pieces.filter((piece) => piece !== "");
}

function trimEnd(text: string): string {
  let end = text.length;
  while (end > 0 && SPACE.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}
