import { notADuration, parseDuration } from "@paddock/runtime/duration";
import { type Entry, type Json, nameOf, type Node, type ScalarNode, toJson } from "./nodes.ts";
import { type Problems, quote } from "./problems.ts";
import { likelyWord } from "./suggest.ts";

/**
 * A place in a document, which may be empty. Its readers return undefined, or nothing to iterate,
 * for a value that is absent or null, and also for one of the wrong type, which they report. So a
 * caller reads on and finds every error in one pass. No report repeats a value.
 */
export class Field {
  readonly node: Node | undefined;
  /** The line of its key; for an absent field, that of its parent. */
  readonly line: number;
  readonly #problems: Problems;
  readonly #parent: Field | undefined;
  readonly #step: string | number;

  constructor(
    problems: Problems,
    node: Node | undefined,
    line = node?.line ?? 1,
    parent?: Field,
    step: string | number = "",
  ) {
    this.#problems = problems;
    this.node = node;
    this.line = line;
    this.#parent = parent;
    this.#step = step;
  }

  /** A path such as `resources[1].names[0]`. */
  get path(): string {
    if (!this.#parent) return "";
    const above = this.#parent.path;
    const step = this.#step;
    if (typeof step === "number") return `${above}[${step}]`;
    if (!/^[\w<-]{1,80}$/.test(step)) return `${above}[${quote(step)}]`;
    return above === "" ? step : `${above}.${step}`;
  }

  get present(): boolean {
    return this.node !== undefined && this.scalar?.value !== null;
  }

  get scalar(): ScalarNode | undefined {
    return this.node?.kind === "scalar" ? this.node : undefined;
  }

  /** Returns undefined, so that a reader can report and give up in one statement. */
  error(message: string): undefined {
    this.#problems.error(this.line, this.path, message);
    return undefined;
  }

  warn(message: string): void {
    this.#problems.warn(this.line, this.path, message);
  }

  /** The value of a key; an absent field if there is no such key or this is no map. */
  get(key: string): Field {
    const entries = this.node?.kind === "map" ? this.node.entries : [];
    const entry = entries.find((candidate) => nameOf(candidate) === key);
    return entry ? this.#child(entry) : new Field(this.#problems, undefined, this.line, this, key);
  }

  /** Whether this is a map or empty. Anything else is reported. */
  expectMap(): boolean {
    if (this.node?.kind === "map" || !this.present) return true;
    return this.#expected("a map") ?? false;
  }

  /** The keys and values of a map whose keys are the user's own. */
  entries(): [key: Field, value: Field][] {
    if (!this.expectMap() || this.node?.kind !== "map") return [];
    return this.node.entries.map((entry) => [this.#child(entry, entry.key), this.#child(entry)]);
  }

  /**
   * Looks up the fixed keys of a map, in any case, as Go does. Each other key goes to `unknown`
   * with a message that names the likely one.
   */
  keys<Key extends string>(
    known: readonly Key[],
    unknown: (field: Field, message: string, key: string) => void,
  ): (key: Key) => Field {
    const found = new Map<Key, Field>();
    for (const [keyField, value] of this.entries()) {
      const written = keyField.scalar?.text ?? "";
      const key = known.find((candidate) => candidate.toLowerCase() === written.toLowerCase());
      const earlier = key && found.get(key);
      if (earlier) {
        value.error(`repeats the key on line ${earlier.line}, since case does not count`);
      } else if (key) {
        found.set(key, value);
      } else {
        const likely = likelyWord(written, known);
        const hint = likely ? `did you mean ${quote(likely)}?` : `the keys are ${known.join(", ")}`;
        unknown(value, `unknown key: ${hint}`, written);
      }
    }
    return (key) => found.get(key) ?? this.get(key);
  }

  items(): Field[] {
    if (this.node?.kind !== "list") return this.#expected("a list") ?? [];
    return this.node.items.map((item, i) => new Field(this.#problems, item, item.line, this, i));
  }

  /** Text. Go turns `42` into "42", but also `007` into "7" and `no` into "false": those are refused. */
  text(): string | undefined {
    const { scalar } = this;
    if (!scalar || scalar.value === null) return this.#expected("text");
    if (typeof scalar.value === "string") return scalar.value;
    const unchanged =
      /^(?:0|-?[1-9]\d{0,17})$/.test(scalar.text) ||
      (scalar.text.length <= 6 && scalar.text === String(scalar.value));
    if (unchanged) return scalar.text;
    return this.error(`YAML reads this as ${describe(scalar)}: put it in quotes`);
  }

  /** Any single value as it was written, so that `1.10` and `no` stay as they are. */
  written(): string | undefined {
    const { scalar } = this;
    if (!scalar || scalar.value === null) return this.#expected("text");
    return typeof scalar.value === "string" ? scalar.value : scalar.text;
  }

  integer(min: number, max: number): number | undefined {
    const { value, text = "" } = this.scalar ?? {};
    if (typeof value === "string" && /^-?\d+$/.test(value)) {
      return this.error("must be a number: remove the quotes");
    }
    if (typeof value !== "number") return this.#expected("a whole number");
    if (!Number.isInteger(value)) return this.error("must be a whole number");
    if (value < min)
      return this.error(min === 0 ? "must not be negative" : `must be at least ${min}`);
    if (value > max) return this.error(`must be at most ${max}`);
    if (/^0\d+$/.test(text) && Number(text) !== value) {
      this.warn(`is read as ${value}, since a leading 0 means octal`);
    }
    return value;
  }

  /** A Go duration, such as `1h30m`. A positive one is rounded up to a whole millisecond. */
  durationMs(): number | undefined {
    const text = this.written();
    if (text === undefined) return undefined;
    const ms = parseDuration(text);
    if (ms === undefined) return this.error(notADuration(text.slice(0, 80)));
    return ms < 0 ? ms : Math.ceil(ms);
  }

  boolean(): boolean | undefined {
    const value = this.scalar?.value;
    return typeof value === "boolean" ? value : this.#expected("true or false");
  }

  json(): Json | undefined {
    return this.node && toJson(this.node);
  }

  #child(entry: Entry, node = entry.value): Field {
    return new Field(this.#problems, node, entry.key.line, this, entry.key.text);
  }

  #expected(what: string): undefined {
    if (this.node && this.present) this.error(`must be ${what}, not ${describe(this.node)}`);
    return undefined;
  }
}

function describe(node: Node): string {
  if (node.kind !== "scalar") return `a ${node.kind}`;
  return typeof node.value === "string" ? "text" : `a ${typeof node.value}`;
}
