import { DEEPEST_NESTING } from "@paddock/runtime/limits";
import { countLineEnds } from "../decode.ts";
import { TOO_DEEP } from "../limits.ts";
import type { Json } from "../nodes.ts";
import { SyntaxFault } from "../problems.ts";
import { NO_COMMENTS } from "../syntax.ts";
import { HeldText } from "./held-text.ts";
import { CUT_SHORT, isMap, type JsonMap, mayBeList, objectsOf, type Splitter } from "./lists.ts";

const code = (character: string): number => character.charCodeAt(0);
const [SPACE, NEWLINE, QUOTE, COMMA, BACKSLASH] = [
  code(" "),
  code("\n"),
  code('"'),
  code(","),
  code("\\"),
];
const [OPEN_MAP, CLOSE_MAP, OPEN_LIST, CLOSE_LIST] = [code("{"), code("}"), code("["), code("]")];
const [DASH, BYTE_ORDER_MARK] = [code("-"), 0xfeff];

const ENDS_WITH_ITEMS_KEY = /[{,]\s*"items"\s*:\s*$/;
const KEY_LOOKBACK = 256;

/**
 * Cuts JSON into the items of its lists by counting brackets, and leaves the grammar to
 * `JSON.parse`: first of each item, and in the end of what was around them.
 */
export class JsonSplitter implements Splitter {
  /** A top-level value, less the items that were cut out of it. */
  readonly #outer = new HeldText();
  readonly #item = new HeldText();
  /** Set inside a list of items: the depth of its commas, and the fields that came before it. */
  #list: { readonly depth: number; readonly head: JsonMap } | undefined;
  #depth = 0;
  #line = 1;
  #inString = false;
  #escaped = false;

  push(text: string): JsonMap[] {
    const found: JsonMap[] = [];
    let start = 0;
    for (let at = this.#inString ? this.#pastString(text, 0) : 0; at < text.length; at++) {
      const character = text.charCodeAt(at);
      if (character <= SPACE) {
        if (character === NEWLINE) this.#line++;
      } else if (this.#depth === 0) {
        // Files that were joined may bring a `---`, or each its own byte order mark.
        if (character === DASH || character === BYTE_ORDER_MARK) continue;
        this.#openOuter(character);
        start = at + 1;
      } else if (character === QUOTE) {
        at = this.#pastString(text, at + 1) - 1;
      } else if (character === OPEN_MAP || character === OPEN_LIST) {
        if (++this.#depth > DEEPEST_NESTING) throw new SyntaxFault(this.#line, TOO_DEEP);
        if (this.#depth > 2 || character !== OPEN_LIST || this.#list) continue;
        this.#outer.add(text.slice(start, at));
        this.#openIfItems();
        start = at + 1;
      } else if (character === COMMA || character === CLOSE_MAP || character === CLOSE_LIST) {
        if (this.#depth === this.#list?.depth) {
          this.#item.add(text.slice(start, at));
          for (const object of this.#takeItem(this.#list.head)) found.push(object);
          start = character === COMMA ? at + 1 : at;
          if (character !== COMMA) this.#list = undefined;
        }
        if (character === COMMA || --this.#depth > 0) continue;
        this.#outer.add(text.slice(start, at + 1));
        for (const object of this.#takeOuter()) found.push(object);
      }
    }
    if (this.#depth > 0) (this.#list ? this.#item : this.#outer).add(text.slice(start));
    return found;
  }

  end(): JsonMap[] {
    if (this.#depth === 0) return [];
    throw new SyntaxFault(this.#line, `ends in the middle of its JSON: ${CUT_SHORT}`);
  }

  /** The offset after the closing quote, or the end of the text if the string goes on. */
  #pastString(text: string, from: number): number {
    const start = this.#escaped ? from + 1 : from;
    if (start > text.length) return text.length;
    let quote = text.indexOf('"', start);
    while (quote !== -1 && isEscaped(text, start, quote)) quote = text.indexOf('"', quote + 1);
    this.#inString = quote === -1;
    this.#escaped = quote === -1 && isEscaped(text, start, text.length);
    return quote === -1 ? text.length : quote + 1;
  }

  #openOuter(character: number): void {
    if (character !== OPEN_MAP && character !== OPEN_LIST) {
      throw new SyntaxFault(this.#line, "has text after its JSON ends: remove it");
    }
    this.#depth = 1;
    this.#outer.line = this.#line;
    this.#outer.add(String.fromCharCode(character));
    if (character === OPEN_LIST) this.#openList({});
  }

  #openIfItems(): void {
    const { text, line } = this.#outer;
    this.#outer.add("[");
    if (!ENDS_WITH_ITEMS_KEY.test(text.slice(-KEY_LOOKBACK))) return;
    const head = parse(`${text}[]}`, line);
    if (isMap(head) && mayBeList(head)) this.#openList(head);
  }

  #openList(head: JsonMap): void {
    this.#list = { depth: this.#depth, head };
    this.#item.line = this.#line;
  }

  #takeItem(head: JsonMap): Iterable<JsonMap> {
    const { line } = this.#item;
    const text = this.#item.take();
    this.#item.line = this.#line;
    return /\S/.test(text) ? objectsOf(parse(text, line), line, head) : [];
  }

  #takeOuter(): Iterable<JsonMap> {
    const text = this.#outer.take();
    // Counted back from the end, since the lines of its items are missing from it.
    const line = this.#line - countLineEnds(text);
    return objectsOf(parse(text, line), line);
  }
}

/** Whether an odd number of backslashes comes just before `at`, looking no further than `start`. */
function isEscaped(text: string, start: number, at: number): boolean {
  let first = at;
  while (first > start && text.charCodeAt(first - 1) === BACKSLASH) first--;
  return (at - first) % 2 === 1;
}

/** The engine's own message is not passed on, since it quotes the text. */
function parse(text: string, firstLine: number): Json {
  try {
    return JSON.parse(text) as Json;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const position = /at position (\d+)/.exec(error.message)?.[1];
    const line = firstLine + countLineEnds(text.slice(0, Number(position ?? text.search(/\S/))));
    if (!position) throw new SyntaxFault(line, "starts a value that is not valid JSON");
    const [before, found] = [text.slice(0, Number(position)), text.charAt(Number(position))];
    if (found === "/") throw new SyntaxFault(line, NO_COMMENTS);
    const isTrailing = found === "}" && before.trimEnd().endsWith(",");
    throw new SyntaxFault(
      line,
      `is not valid JSON${isTrailing ? ": remove the comma before }" : ""}`,
    );
  }
}
