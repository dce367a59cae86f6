import { DEEPEST_NESTING, MOST_VALUES } from "@paddock/runtime/limits";
import { type Event, parseEvents, YAMLException } from "js-yaml";
import { TOO_DEEP } from "./limits.ts";
import { SyntaxFault } from "./problems.ts";

/** Events, and the text that their offsets point into. It has the lines of the original. */
export interface Parsed {
  readonly source: string;
  readonly events: readonly Event[];
}

const MARKER = /\n(?=---(?:\s|$))/g;
const NEXT_JSON_OBJECT = /\}[ \t\n]*\n(?=\{)/g;

/**
 * Cuts a file at each `---`, or between the objects of a JSON stream. Each piece can be parsed alone,
 * which bounds memory and lets every broken document be reported.
 */
export function* splitDocuments(text: string): Generator<string> {
  const isJson = /^\s*\{\s*"/.test(text) && text.search(MARKER) === -1;
  let start = 0;
  for (const match of text.matchAll(isJson ? NEXT_JSON_OBJECT : MARKER)) {
    const end = match.index + match[0].length;
    const piece = text.slice(start, end);
    // A directive such as `%YAML 1.1` belongs with the marker that follows it.
    if (start === 0 && /^%/m.test(piece) && !/^[ \t]*[^\s#%]/m.test(piece)) continue;
    yield piece;
    start = end;
  }
  yield text.slice(start);
}

const BATCH_CHARACTERS = Math.min(1024 * 1024, MOST_VALUES);

/** Neighbouring pieces, as many as are surely within the bounds of one. */
export function* inBatches(pieces: Iterable<string>): Generator<string[]> {
  let batch: string[] = [];
  let characters = 0;
  for (const piece of pieces) {
    if (batch.length > 0 && characters + piece.length > BATCH_CHARACTERS) {
      yield batch;
      [batch, characters] = [[], 0];
    }
    batch.push(piece);
    characters += piece.length;
  }
  yield batch;
}

/**
 * Each call of the parser makes the engine relearn its state's shape, which costs more than a small
 * document does. Undefined if the pieces must be parsed alone: to mend one, or to say which is broken.
 */
export function parseTogether(pieces: readonly string[]): Parsed | undefined {
  if (pieces.length < 2) return undefined;
  const source = pieces.join("");
  // Directives and end markers would reach across the cuts.
  if (/^(?:%|\.\.\.)/m.test(source)) return undefined;
  try {
    return { source, events: parseEvents(source, { maxDepth: DEEPEST_NESTING }) };
  } catch (error) {
    if (error instanceof YAMLException) return undefined;
    throw error;
  }
}

export const NO_COMMENTS = "has a // or /* comment, which neither JSON nor YAML allows";

const PADDING = " ".repeat(32);
/** What a failed parse costs beside its text, in characters. */
const RETRY_COST = 5000;
const UNCLOSED = "is inside a bracket or quote: close it, or indent its lines further, with spaces";

/**
 * Parses the documents of one file.
 *
 * Inside brackets and quotes kubectl ignores indentation, and people rely on it when they put a
 * closing `]` under its key. The parser is stricter, so such a line is indented, which changes no
 * value, and the document parsed again. One allowance for the file keeps the work linear.
 */
export class Parser {
  #spareCharacters = 50_000_000;

  /** Throws a {@link SyntaxFault} with a line of `text`. */
  parse(text: string): Parsed {
    checkParts(text);
    let source = text;
    let firstMendedLine: number | undefined;
    for (;;) {
      try {
        return { source, events: parseEvents(source, { maxDepth: DEEPEST_NESTING }) };
      } catch (error) {
        if (!(error instanceof YAMLException)) throw error;
        const { line = 0, position = 0 } = error.mark ?? {};
        const shallow = error.reason === "deficient indentation";
        if (shallow) firstMendedLine ??= line + 1;
        if (!firstMendedLine || !(shallow || error.reason.startsWith("unexpected end"))) {
          throw new SyntaxFault(line + 1, explain(error.reason, source, line));
        }
        this.#spareCharacters -= source.length + RETRY_COST;
        const mended = shallow && this.#spareCharacters > 0 ? mendLine(source, position) : source;
        if (mended === source) throw new SyntaxFault(firstMendedLine, UNCLOSED);
        source = mended;
      }
    }
  }
}

/** Indents the line that `position` starts, or swaps its tabs between values for spaces. */
function mendLine(source: string, position: number): string {
  const start = source.lastIndexOf("\n", position - 1) + 1;
  const before = source.slice(start, position);
  if (position >= source.length || /["']/.test(before)) return source;
  const mended =
    before.trim() === "" ? PADDING + before : before.replace(/([:,[{]) *\t[ \t]*/g, "$1 ");
  return source.slice(0, start) + mended + source.slice(position);
}

function checkParts(text: string): void {
  if (text.length <= MOST_VALUES) return;
  const part = /[\n,[{]|[-?][ \t]/g;
  for (let count = 1; part.test(text); count++) {
    if (count > MOST_VALUES) {
      throw new SyntaxFault(
        1,
        `holds too many values for one document, which may have ${MOST_VALUES}: split it with ---`,
      );
    }
  }
}

/** `line` counts from 0. */
function explain(reason: string, source: string, line: number): string {
  if (reason.startsWith("nesting exceeded")) return TOO_DEEP;
  // Pasted text has causes that are hard to see, and the parser notices them up to a line late.
  const near = source
    .split("\n", line + 1)
    .slice(-2)
    .join("\n");
  if (/^```/m.test(near)) return "is not valid YAML: remove the Markdown ``` lines";
  if (/^[ \t]*\/[/*]/m.test(near) || /^\s*\/[/*]/.test(source)) return NO_COMMENTS;
  if (near.includes("\u00A0")) {
    return "is not valid YAML: this line or the one above holds a no-break space (U+00A0)";
  }
  if (/^ *\t/m.test(near) && !/^\s*[[{]/.test(source)) {
    return "is not valid YAML: indent with spaces, not with tabs";
  }
  // Only the parser's reasons about tags repeat the text, which may be a password such as `!a!b`.
  if (/\btag\b/.test(reason)) return 'is not valid YAML: quote a value that starts with "!"';
  return `is not valid YAML: ${reason}`;
}
