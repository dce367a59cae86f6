import { DEEPEST_NESTING } from "@paddock/runtime/limits";
import { type Event, EVENT_ID, getScalarValue, SCALAR_STYLE, type ScalarEvent } from "js-yaml";
import { TOO_DEEP } from "./limits.ts";
import { type Entry, nameOf, type Node, type ScalarNode } from "./nodes.ts";
import { SyntaxFault } from "./problems.ts";
import { resolvePlain, resolveTagged } from "./scalars.ts";
import type { Parsed } from "./syntax.ts";

/** What each value that an alias stands for counts as, beside its characters. */
const VALUE_WEIGHT = 16;

/** What the documents of one file share. */
export interface Composition {
  /** What aliases may still expand to. */
  spareWeight: number;
  repeated(key: ScalarNode, earlier: ScalarNode): void;
}

/** The offset that events give for an absent anchor, tag or value. */
const ABSENT = -1;

/** Builds nodes from the parser's events. */
export class Composer {
  readonly #source: string;
  readonly #events: Iterator<Event, undefined>;
  readonly #shared: Composition;
  readonly #placeLine: (line: number) => number;
  readonly #anchors = new Map<string, Node>();
  readonly #mergeKeys = new Set<Node>();
  #line = 1;
  #lineEnd: number;

  /** `placeLine` turns a line of the parsed text into a line of the file. */
  constructor(parsed: Parsed, placeLine: (line: number) => number, shared: Composition) {
    this.#source = parsed.source;
    this.#events = parsed.events.values();
    this.#placeLine = placeLine;
    this.#shared = shared;
    this.#lineEnd = parsed.source.indexOf("\n");
  }

  /** Skips what a fault left of the last document. False if no other follows. */
  nextDocument(): boolean {
    for (let event = this.#events.next().value; event; event = this.#events.next().value) {
      if (event.type === EVENT_ID.DOCUMENT) return true;
    }
    return false;
  }

  /** Throws a {@link SyntaxFault} with a line of the file. */
  root(): Node | undefined {
    this.#anchors.clear();
    return this.#next(0);
  }

  #children(depth: number): Node[] {
    const nodes: Node[] = [];
    for (let node = this.#next(depth); node; node = this.#next(depth)) nodes.push(node);
    return nodes;
  }

  /** The next value, or undefined at the end of its parent. */
  #next(depth: number): Node | undefined {
    const event = this.#events.next().value;
    if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) return undefined;
    const anchor =
      event.anchorStart === ABSENT ? "" : this.#source.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) {
      return this.#alias(anchor, this.#lineAt(event.anchorStart), depth);
    }

    let node: Node;
    if (event.type === EVENT_ID.SCALAR) {
      node = this.#scalar(event);
    } else {
      const line = this.#lineAt(event.start);
      node =
        event.type === EVENT_ID.SEQUENCE
          ? { kind: "list", line, items: this.#children(depth + 1) }
          : { kind: "map", line, entries: this.#entries(depth + 1) };
    }
    if (anchor !== "") this.#anchors.set(anchor, node);
    return node;
  }

  #scalar(event: ScalarEvent): ScalarNode {
    const line = this.#lineAt(event.valueStart);
    const text = getScalarValue(this.#source, event);
    const plain = event.style === SCALAR_STYLE.PLAIN;
    const tag = event.tagStart === ABSENT ? "" : this.#source.slice(event.tagStart, event.tagEnd);
    const value = tag === "" && plain ? resolvePlain(text) : tag ? resolveTagged(tag, text) : text;
    if (value === undefined) throw new SyntaxFault(line, `has a value that is not a ${tag}`);
    // Pasted from a page, `a: b` becomes one text where a map was meant, and may well be valid.
    if (plain && /^[\w./-]+:\u00A0/.test(text) && this.#startsLine(event.valueStart)) {
      throw new SyntaxFault(line, "has a no-break space (U+00A0) after a key: type a plain space");
    }
    const literal = event.style === SCALAR_STYLE.LITERAL_BLOCK;
    const node: ScalarNode = { kind: "scalar", line, value, text, literal };
    if (text === "<<" && (tag === "" ? plain : tag === "!!merge")) this.#mergeKeys.add(node);
    return node;
  }

  #startsLine(offset: number): boolean {
    let start = offset;
    while (this.#source[start - 1] === " ") start--;
    return start === 0 || this.#source[start - 1] === "\n";
  }

  /** As in kubectl the later value wins, even where `<<` follows the key that it replaces. */
  #entries(depth: number): Entry[] {
    const entries = new Map<string, Entry>();
    let merged: Set<Entry> | undefined;
    for (let key = this.#next(depth); key; key = this.#next(depth)) {
      const value = this.#next(depth);
      if (!value || key.kind !== "scalar" || key.value === null) {
        throw new SyntaxFault(key.line, "has a key that is not text: is a {{template}} unfilled?");
      }
      if (this.#mergeKeys.has(key)) {
        for (const entry of entriesToMerge(value, key.line)) {
          entries.set(nameOf(entry), entry);
          (merged ??= new Set()).add(entry);
        }
      } else {
        const entry = { key, value };
        const earlier = entries.get(nameOf(entry));
        if (earlier && !merged?.has(earlier)) this.#shared.repeated(key, earlier.key);
        entries.set(nameOf(entry), entry);
      }
    }
    return [...entries.values()];
  }

  /** Charges for all that the alias stands for, since every reader will walk it. */
  #alias(anchor: string, line: number, aliasDepth: number): Node {
    const charge = (node: Node, depth: number): void => {
      const characters = node.kind === "scalar" ? node.text.length : 0;
      this.#shared.spareWeight -= VALUE_WEIGHT + characters;
      if (this.#shared.spareWeight < 0)
        throw new SyntaxFault(line, "has aliases that expand too far");
      if (depth > DEEPEST_NESTING) throw new SyntaxFault(line, TOO_DEEP);
      if (node.kind === "list") for (const item of node.items) charge(item, depth + 1);
      if (node.kind !== "map") return;
      for (const { key, value } of node.entries) {
        charge(key, depth + 1);
        charge(value, depth + 1);
      }
    };
    const node = this.#anchors.get(anchor);
    if (!node) {
      throw new SyntaxFault(
        line,
        'has an alias with no anchor above it: quote a value that starts with "*"',
      );
    }
    charge(node, aliasDepth);
    return node;
  }

  /** Offsets only grow, so lines are counted once. An absent value is on the last line seen. */
  #lineAt(offset: number): number {
    while (this.#lineEnd !== ABSENT && this.#lineEnd < offset) {
      this.#line++;
      this.#lineEnd = this.#source.indexOf("\n", this.#lineEnd + 1);
    }
    return this.#placeLine(this.#line);
  }
}

/** Of several maps the first wins, so its entries come last. */
function entriesToMerge(value: Node, line: number): Entry[] {
  return (value.kind === "list" ? value.items.toReversed() : [value]).flatMap((source) => {
    if (source.kind !== "map") throw new SyntaxFault(line, "<< takes a map or a list of maps");
    return source.entries;
  });
}
