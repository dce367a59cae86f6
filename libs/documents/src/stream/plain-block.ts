import type { Json } from "../nodes.ts";
import { resolvePlain } from "../scalars.ts";
import type { JsonMap } from "./lists.ts";

const KEY = /[A-Za-z_.]\S{0,500}:[ \n]/y;
const UNUSUAL_TEXT = /[^\n -~]| \n/;
const PLAIN = /^(?:[^-?:,[\]{}#&*!|>'"%@` ]|-[^ ])/;
const NOT_PLAIN = /: | #|:$/;
/** With only the escapes that JSON spells alike. */
const DOUBLE_QUOTED = /^"(?:[^"\\]|\\["\\nt])*"$/;
const SINGLE_QUOTED = /^'(?:[^']|'')*'$/;
/** These keep the stack and the regular expressions well within their limits. */
const LARGEST_INDENT = 45;
const LARGEST_TEXT = 512 * 1024;
const END = -1;
/** The engine copies a shorter part of a string. */
const SHORTEST_VIEW = 13;

const UNUSUAL = new Error("not plain block YAML");

/**
 * Reads the block YAML that kubectl prints, and no more, which makes it the quick way through a
 * dump. It is undefined for whatever else YAML allows, valid or not: that needs the reader.
 */
export function readPlainBlock(text: string): Json | undefined {
  if (text.length > LARGEST_TEXT || !text.endsWith("\n") || UNUSUAL_TEXT.test(text))
    return undefined;
  try {
    return new PlainBlock(text).whole();
  } catch (error) {
    if (error === UNUSUAL) return undefined;
    throw error;
  }
}

/** A copy, since a parsed string is a view of the text around it, and would keep that in memory. */
export function detached(value: Json): Json {
  return JSON.parse(JSON.stringify(value)) as Json;
}

class PlainBlock {
  readonly #text: string;
  /** The offset and the column of the next thing to read. */
  #at = 0;
  #column = 0;

  constructor(text: string) {
    this.#text = text;
    this.#startLine(0);
  }

  whole(): Json {
    const value = this.#collection();
    // A line that is indented wrongly belongs to no level, and so is left over.
    if (value === undefined || this.#column !== END) throw UNUSUAL;
    return value;
  }

  #collection(): Json | undefined {
    if (this.#column > LARGEST_INDENT) throw UNUSUAL;
    if (this.#isAtDash()) return this.#list(this.#column);
    KEY.lastIndex = this.#at;
    return KEY.test(this.#text) ? this.#map(this.#column) : undefined;
  }

  #list(column: number): Json[] {
    const items: Json[] = [];
    do {
      this.#at += 2;
      this.#column += 2;
      items.push(this.#collection() ?? this.#scalar(column));
    } while (this.#column === column && this.#isAtDash());
    return items;
  }

  #map(column: number): JsonMap {
    const map: JsonMap = {};
    do {
      KEY.lastIndex = this.#at;
      if (!KEY.test(this.#text)) throw UNUSUAL;
      const key = this.#text.slice(this.#at, KEY.lastIndex - 2);
      if (key === "__proto__" || resolvePlain(key) !== key) throw UNUSUAL;
      this.#at = KEY.lastIndex;
      map[key] = this.#text[this.#at - 1] === "\n" ? this.#below(column) : this.#scalar(column);
    } while (this.#column === column);
    return map;
  }

  /** The value of a key that ends its line. A list may stand in the key's own column. */
  #below(column: number): Json {
    this.#startLine(this.#at);
    if (this.#column < column || (this.#column === column && !this.#isAtDash())) return null;
    const value = this.#collection();
    if (value === undefined) throw UNUSUAL;
    return value;
  }

  #scalar(parentColumn: number): Json {
    let text = this.#restOfLine();
    if (text === "|" || text === "|-") return this.#literal(parentColumn, text === "|" ? "\n" : "");
    while (this.#column > parentColumn) text += ` ${this.#restOfLine()}`;
    if (text === "{}" || text === "[]" || DOUBLE_QUOTED.test(text)) return JSON.parse(text) as Json;
    if (SINGLE_QUOTED.test(text)) return detached(text.slice(1, -1).replaceAll("''", "'"));
    if (!PLAIN.test(text) || NOT_PLAIN.test(text)) throw UNUSUAL;
    const value = resolvePlain(text);
    return typeof value === "string" && value.length < SHORTEST_VIEW ? value : detached(value);
  }

  #literal(parentColumn: number, ending: string): Json {
    const column = this.#column;
    if (column <= parentColumn) throw UNUSUAL;
    const lines: string[] = [];
    while (this.#column >= column)
      lines.push(" ".repeat(this.#column - column) + this.#restOfLine());
    return detached(lines.join("\n") + ending);
  }

  #isAtDash(): boolean {
    return this.#text.startsWith("- ", this.#at);
  }

  #restOfLine(): string {
    const end = this.#text.indexOf("\n", this.#at);
    const rest = this.#text.slice(this.#at, end);
    this.#startLine(end + 1);
    return rest;
  }

  #startLine(start: number): void {
    let at = start;
    while (at < this.#text.length && this.#text[at] === " ") at++;
    this.#at = at;
    this.#column = at === this.#text.length ? END : at - start;
    if (this.#column !== END && this.#text[at] === "\n") throw UNUSUAL;
  }
}
