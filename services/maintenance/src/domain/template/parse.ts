import { atLine, Fault, TemplateError } from "./error.ts";
import { lex, type Piece, type Token } from "./lex.ts";
import { unquote } from "./literals.ts";
import { expectEnd, parsePipeline } from "./parse-pipeline.ts";
import { type Branch, DEEPEST, type Program, type Statement } from "./syntax.ts";

interface Place {
  readonly depth: number;
  readonly inRange: boolean;
}

/** The `{{else …}}` or `{{end}}` at which a list of statements stopped. */
interface Stop {
  readonly keyword: "else" | "end";
  readonly line: number;
  readonly tokens: Token[];
}

export function parse(source: string): Program {
  const parser = new Parser(lex(source));
  const { body, stop } = parser.statements({ depth: 0, inRange: false });
  if (stop) throw new TemplateError(stop.line, `unexpected {{${stop.keyword}}}`);
  return { body, definitions: parser.definitions };
}

class Parser {
  readonly definitions = new Map<string, Statement[]>();
  readonly #pieces: Iterator<Piece, undefined>;
  #line = 1;

  constructor(pieces: readonly Piece[]) {
    this.#pieces = pieces.values();
  }

  statements(place: Place): { body: Statement[]; stop?: Stop } {
    const body: Statement[] = [];
    for (let piece = this.#pieces.next().value; piece; piece = this.#pieces.next().value) {
      if (typeof piece === "string") {
        body.push({ kind: "text", line: this.#line, text: piece });
        continue;
      }
      const { line, tokens } = piece;
      this.#line = line;
      const keyword = tokens[0]?.text;
      if (keyword === "else" || keyword === "end") {
        return { body, stop: { keyword, line, tokens: tokens.slice(1) } };
      }
      const statement = atLine(line, () => this.#action(line, tokens, place));
      if (statement) body.push(statement);
    }
    return { body };
  }

  #action(line: number, tokens: Token[], place: Place): Statement | undefined {
    if (place.depth > DEEPEST) throw new Fault(`it is nested more than ${DEEPEST} deep`);
    const kind = tokens[0]?.text;
    const rest = tokens.slice(1);
    switch (kind) {
      case "if":
      case "with":
      case "range":
        return this.#branch(kind, line, rest, place);
      case "break":
      case "continue":
        if (!place.inRange) throw new Fault(`{{${kind}}} is outside {{range}}`);
        expectEnd(rest);
        return { kind, line };
      case "define": {
        if (place.depth > 0) throw new Fault("{{define}} cannot be inside another block");
        const name = takeName(rest);
        expectEnd(rest);
        this.#define(kind, name, place);
        return undefined;
      }
      case "block":
      case "template": {
        const name = takeName(rest);
        const pipeline = kind === "block" || rest.length > 0 ? parsePipeline(rest) : undefined;
        if (kind === "block") this.#define(kind, name, place);
        return { kind: "template", line, name, pipeline };
      }
      default:
        return { kind: "action", line, pipeline: parsePipeline(tokens) };
    }
  }

  #branch(kind: Branch["kind"], line: number, tokens: Token[], place: Place): Branch {
    const pipeline = parsePipeline(tokens, kind === "range" ? 2 : 1);
    const inner = { depth: place.depth + 1, inRange: place.inRange };
    const { body, stop } = this.statements(kind === "range" ? { ...inner, inRange: true } : inner);
    if (stop?.keyword !== "else") {
      expectClosed(kind, stop);
      return { kind, line, pipeline, body, otherwise: [] };
    }
    // `{{else if}}` and `{{else with}}` share the one `{{end}}`.
    if (kind !== "range" && stop.tokens[0]?.text === kind) {
      const chained = atLine(stop.line, () => this.#action(stop.line, stop.tokens, inner));
      return { kind, line, pipeline, body, otherwise: chained ? [chained] : [] };
    }
    atLine(stop.line, () => expectEnd(stop.tokens));
    const otherwise = this.statements(inner);
    expectClosed(kind, otherwise.stop);
    return { kind, line, pipeline, body, otherwise: otherwise.body };
  }

  #define(kind: string, name: string, { depth }: Place): void {
    const { body, stop } = this.statements({ depth: depth + 1, inRange: false });
    expectClosed(kind, stop);
    const earlier = this.definitions.get(name);
    if (!earlier || isBlank(earlier)) this.definitions.set(name, body);
    else if (!isBlank(body)) throw new Fault(`${JSON.stringify(name)} is defined twice`);
  }
}

function takeName(tokens: Token[]): string {
  const token = tokens.shift();
  if (token?.kind !== "quoted" || token.text.startsWith("'")) {
    throw new Fault("a template's name must be in double quotes");
  }
  return unquote(token.text);
}

function expectClosed(kind: string, stop: Stop | undefined): void {
  if (!stop) throw new Fault(`{{${kind}}} has no {{end}}`);
  if (stop.keyword === "else") throw new TemplateError(stop.line, "unexpected {{else}}");
  atLine(stop.line, () => expectEnd(stop.tokens));
}

function isBlank(body: readonly Statement[]): boolean {
  return body.every((statement) => statement.kind === "text" && statement.text.trim() === "");
}
