import { countLineEnds, normalize } from "../decode.ts";
import type { Json } from "../nodes.ts";
import { Problems, SyntaxFault } from "../problems.ts";
import { Reader } from "../read.ts";
import { HeldText } from "./held-text.ts";
import { CUT_SHORT, isMap, type JsonMap, mayBeList, objectsOf, type Splitter } from "./lists.ts";
import { detached, readPlainBlock } from "./plain-block.ts";

/** Enough that the cost of starting the parser does not count, and little enough to die young. */
const BATCH_CHARACTERS = 256 * 1024;

const MARKER = /^(?:---|\.\.\.)(?:\s|$)/;
const ITEMS_KEY = /^(["']?)items\1[ \t]*:[ \t]*(?:#.*)?$/;
const ITEM = /^ *-(?:\s|$)/;
const BLANK = /^\s*(?:#|$)/;

/**
 * Cuts YAML between documents, and between the items of a top-level `items`, by their indentation.
 * The pieces mean what they would in a small file, but an alias must stay near its anchor.
 */
export class YamlSplitter implements Splitter {
  readonly #problems: Problems;
  readonly #partLine = new HeldText();
  readonly #held = new HeldText();
  /** The number of the line being read. */
  #line = 1;
  #place: "document" | "beforeItems" | "items" | "afterItems" = "document";
  /** Where the current document starts in the held text, and in the file. */
  #documentAt = { offset: 0, line: 1 };
  #hasApiVersion = false;
  #itemIndent = 0;
  #head: JsonMap = {};

  constructor(problems: Problems) {
    this.#problems = problems;
  }

  *push(text: string): Generator<JsonMap, void> {
    // A final "\r" may be the first half of a line's end.
    const cut = 1 + Math.max(text.lastIndexOf("\n"), text.slice(0, -1).lastIndexOf("\r"));
    if (cut > 0) yield* this.#lines(this.#partLine.take() + text.slice(0, cut));
    this.#partLine.line = this.#line;
    this.#partLine.add(text.slice(cut));
  }

  *end(): Generator<JsonMap, void> {
    if (this.#partLine.length > 0) yield* this.#lines(`${this.#partLine.take()}\n`);
    yield* this.#endDocument();
  }

  *#lines(raw: string): Generator<JsonMap, void> {
    const text = normalize(raw).replaceAll("\n\uFEFF", "\n");
    let start = 0;
    for (let at = 0; at < text.length; this.#line++) {
      const end = text.indexOf("\n", at);
      if (this.#mayCutAt(text, at)) {
        this.#held.add(text.slice(start, at));
        start = at;
        yield* this.#before(text.slice(at, end));
      }
      at = end + 1;
    }
    this.#held.add(text.slice(start));
  }

  /** Nearly every line is indented further than any place to cut, and needs no closer look. */
  #mayCutAt(text: string, at: number): boolean {
    if (this.#place === "beforeItems") return true;
    const indent = this.#place === "items" ? this.#itemIndent : 0;
    for (let column = 0; column <= indent; column++) if (text[at + column] !== " ") return true;
    return false;
  }

  /** Deals with what is held, in the light of the line that follows it. */
  *#before(line: string): Generator<JsonMap, void> {
    if (BLANK.test(line)) return;
    if (MARKER.test(line)) return yield* this.#nextDocument(this.#held.length >= BATCH_CHARACTERS);
    if (this.#place === "beforeItems") yield* this.#openItems(line);
    if (this.#place === "items") {
      const isItem = ITEM.test(line) && line.indexOf("-") === this.#itemIndent;
      if (!isItem && /^\s/.test(line)) return;
      if (!isItem || this.#held.length >= BATCH_CHARACTERS) yield* this.#takeItems();
      if (isItem) return;
      this.#place = "afterItems";
    }
    if (line.startsWith("apiVersion:")) {
      // The output of several commands, appended to one file with no `---` between.
      if (this.#hasApiVersion) yield* this.#nextDocument(true);
      this.#hasApiVersion = true;
    }
    if (this.#place === "document" && ITEMS_KEY.test(line)) this.#place = "beforeItems";
  }

  *#openItems(line: string): Generator<JsonMap, void> {
    this.#place = "document";
    if (!ITEM.test(line)) return;
    const { offset, line: firstLine } = this.#documentAt;
    const [head] = this.#parse(this.#held.text.slice(offset), firstLine);
    if (!isMap(head?.value) || !mayBeList(head.value)) return;
    const { line: earlierLine } = this.#held;
    yield* this.#objectsIn(this.#take().slice(0, offset), earlierLine);
    this.#place = "items";
    this.#head = head.value;
    this.#itemIndent = line.indexOf("-");
  }

  *#nextDocument(flush: boolean): Generator<JsonMap, void> {
    if (flush || this.#place === "items" || this.#place === "afterItems")
      yield* this.#endDocument();
    this.#place = "document";
    this.#hasApiVersion = false;
    this.#documentAt = { offset: this.#held.length, line: this.#line };
  }

  /** YAML has no closing bracket, but kubectl writes a list's `kind` after its items. */
  *#endDocument(): Generator<JsonMap, void> {
    if (this.#place === "document") return yield* this.#takeObjects();
    const { line } = this.#held;
    const isTail = this.#place === "afterItems";
    const [rest] = this.#place === "items" ? [] : this.#parse(this.#held.text, line).slice(-1);
    const kind = this.#head.kind ?? (isMap(rest?.value) ? rest.value.kind : undefined);
    if (typeof kind !== "string" || (isTail && !kind.endsWith("List"))) {
      const problem = `ends before the "kind: List" that follows its items: ${CUT_SHORT}`;
      throw new SyntaxFault(this.#line - 1, problem);
    }
    if (isTail) this.#take();
    else yield* this.#takeItems();
    this.#head = {};
  }

  #takeObjects(): Generator<JsonMap, void> {
    const { line } = this.#held;
    return this.#objectsIn(this.#take(), line);
  }

  *#takeItems(): Generator<JsonMap, void> {
    const { line } = this.#held;
    const texts = this.#take().split(new RegExp(`^(?= {${this.#itemIndent}}-\\s)`, "m"));
    const plain = texts.map(readPlainBlock);
    let others: Json[] = [];
    if (plain.includes(undefined)) {
      // Together, since they may share anchors, and with a null for each other item and its lines.
      const gap = (text: string) =>
        `${" ".repeat(this.#itemIndent)}-${"\n".repeat(countLineEnds(text))}`;
      const rest = texts.map((text, at) => (plain[at] === undefined ? text : gap(text)));
      others = this.#parse(rest.join(""), line).flatMap(({ value }) => value);
    }
    if (others.length > 0 && others.length !== texts.length) {
      throw new SyntaxFault(
        line,
        "starts items that cannot be told apart: indent the lines within each",
      );
    }
    for (const [at, item] of plain.entries()) {
      yield* objectsOf(item ?? others[at] ?? null, line, this.#head);
    }
  }

  #take(): string {
    this.#held.line = this.#line;
    return this.#held.take();
  }

  *#objectsIn(text: string, firstLine: number): Generator<JsonMap, void> {
    for (const { value, line } of this.#parse(text, firstLine)) yield* objectsOf(value, line);
  }

  #parse(text: string, firstLine: number): { value: Json; line: number }[] {
    const problems = new Problems(this.#problems.file);
    const documents = [...new Reader(problems).text(text, firstLine)];
    for (const { line, key, message } of problems.warnings) this.#problems.warn(line, key, message);
    const [error] = problems.errors;
    if (error) throw new SyntaxFault(error.line, error.message);
    return documents.map((document) => ({
      value: detached(document.json() ?? null),
      line: document.line,
    }));
  }
}
