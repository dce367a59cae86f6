import { type Field, likelyWord, quote } from "@paddock/documents";
import { parseDuration } from "@paddock/runtime/duration";
import { LONGEST_DURATION_MS } from "@paddock/runtime/limits";
import { Secret } from "../domain/config.ts";
import { parseGoNumber } from "../domain/template/literals.ts";
import { ExpansionError } from "./expand.ts";
import { looksStructured, type Scalar, splitList, textOf, unwrap } from "./retype.ts";
import { type Content, expansion, NOTHING, type Source } from "./source.ts";

/** Upstream ignores a key that it does not know. In what only Paddock reads, that is an error. */
export type UnknownKeys = "warn" | "refuse";

/**
 * A place in the config, read with upstream's expansion and coercions. A reader reports what is wrong
 * and returns a stand-in, so that one pass finds every error; a setting reports only its first.
 */
export class Setting {
  readonly field: Field;
  readonly #source: Source;
  #expanded: Content | undefined;
  #failed = false;

  constructor(field: Field, source: Source, content?: Content) {
    this.field = field;
    this.#source = source;
    this.#expanded = content;
  }

  /** Expanded when first read, as upstream does: a key that nothing reads may name any variable. */
  get content(): Content {
    try {
      this.#expanded ??= this.#source.contentOf(this.field);
    } catch (error) {
      if (!(error instanceof ExpansionError)) throw error;
      this.#expanded = NOTHING;
      this.error(describeExpansion(error));
    }
    return this.#expanded;
  }

  get present(): boolean {
    const { content } = this;
    return "field" in content || content.value !== null;
  }

  /** `line` counts within the value, and is used where the value's lines are the file's. */
  error(message: string, line?: number): undefined {
    if (this.#failed) return undefined;
    this.#failed = true;
    const { scalar, path } = this.field;
    if (line === undefined || !scalar?.literal || this.content.kind !== "scalar")
      return this.field.error(message);
    this.#source.problems.error(scalar.line + line - 1, path, message);
    return undefined;
  }

  warn(message: string): void {
    if (!this.#failed) this.field.warn(message);
  }

  /** Part of the value, quoted for a message, unless a variable supplied it. */
  show(part: string): string {
    return this.content.kind === "expansion" ? "its expanded value" : quote(part);
  }

  required(): this {
    const { content } = this;
    if (!this.present) this.error("is required");
    else if (
      "field" in content
        ? content.kind === "list" && content.field.items().length === 0
        : content.value === ""
    ) {
      this.error("must not be empty");
    }
    return this;
  }

  /** Empty if absent. */
  text(): string {
    const { content } = this;
    const value = this.#scalar("text");
    if (value === null || "field" in content) return "";
    const text = textOf(value);
    if (content.kind === "expansion") {
      if (looksStructured(content.written)) this.warn(STRUCTURED);
    } else if (text !== content.written) {
      this.warn(`is read as ${quote(text)}: put it in quotes to keep it as written`);
    }
    return text;
  }

  /** As written: a password such as `007` or `on` is not a number or a switch. */
  secret(): Secret {
    const { content } = this;
    if (this.#scalar("text") === null || "field" in content) return new Secret("");
    return new Secret(content.kind === "expansion" ? unwrap(content.written) : content.written);
  }

  boolean(fallback = false): boolean {
    const value = this.#scalar("true or false");
    if (value === null || typeof value === "boolean") return value ?? fallback;
    if (typeof value === "string" && /^(?:1|t|T|true|True|TRUE)$/.test(value)) return true;
    if (typeof value === "string" && /^(?:0|f|F|false|False|FALSE)$/.test(value)) return false;
    return this.error("must be true or false") ?? fallback;
  }

  integer(least: number, most = 2 ** 31 - 1): number | undefined {
    const value = this.#scalar("a whole number");
    if (value === null) return undefined;
    const number = Number(typeof value === "string" ? parseGoNumber(value) : value);
    if (typeof value === "boolean" || !Number.isInteger(number))
      return this.error("must be a whole number");
    if (number < least) return this.error(`must be at least ${least}`);
    return number > most ? this.error(`must be at most ${most}`) : number;
  }

  durationMs({ bareSeconds = true, positive = false } = {}): number | undefined {
    const value = this.#scalar("a duration");
    if (value === null) return undefined;
    const bare = bareSeconds && (typeof value === "bigint" || typeof value === "number");
    const ms = bare ? Number(value) * 1000 : parseDuration(textOf(value));
    if (ms === undefined || !(ms <= LONGEST_DURATION_MS)) {
      return this.error("must be a duration such as 30s, 10m or 1h30m; the largest unit is h");
    }
    if (positive && ms <= 0) return this.error("must be more than 0");
    return ms < 0 ? this.error("must not be negative") : ms;
  }

  /** A single value counts as a list of one. */
  items(): Setting[] {
    const { content, field } = this;
    if (content.kind === "map") return this.error("must be a list, not a map") ?? [];
    if ("field" in content)
      return content.field.items().map((item) => new Setting(item, this.#source));
    if (content.value === null) return [];
    if (content.kind === "scalar") return [this];
    return splitList(content.written).map(
      (item) => new Setting(field, this.#source, expansion(item)),
    );
  }

  entries(): [key: string, value: Setting][] {
    const { content } = this;
    if (content.kind !== "map")
      return (this.present ? this.error("must be a map") : undefined) ?? [];
    return content.field
      .entries()
      .map(([key, value]) => [key.scalar?.text ?? "", new Setting(value, this.#source)]);
  }

  /** The fixed keys of a map. Case counts, as it does upstream. */
  keys<const Key extends string>(
    known: readonly Key[],
    unknown: UnknownKeys,
  ): (key: Key) => Setting {
    const found = new Map(this.entries());
    for (const [key, { field }] of found) {
      if (known.some((one) => one === key)) continue;
      const likely = likelyWord(key, known);
      const hint = likely ? `did you mean ${quote(likely)}?` : `the keys are ${known.join(", ")}`;
      if (unknown === "warn") field.warn(`unknown key, which is ignored: ${hint}`);
      else field.error(`unknown key: ${hint}`);
    }
    return (key) => found.get(key) ?? this.child(key);
  }

  child(key: string): Setting {
    const { content } = this;
    const child = new Setting(
      (content.kind === "map" ? content.field : this.field).get(key),
      this.#source,
    );
    // Nothing is missing from a map that is itself wrong.
    child.#failed = this.#failed && content.kind !== "map";
    return child;
  }

  #scalar(wanted: string): Scalar {
    const { content } = this;
    if (!("field" in content)) return content.value;
    const hint =
      content.kind === "map" && wanted === "text" ? ": put it in quotes if it starts with {" : "";
    return this.error(`must be ${wanted}, not a ${content.kind}${hint}`) ?? null;
  }
}

const STRUCTURED =
  "has a comma or starts with a bracket or quote once expanded, which maintenance-controller would not read as this text";

/** What follows a stray `${` in a password is not named: only what looks like a variable is. */
function describeExpansion({ message, variable }: ExpansionError): string {
  if (variable === undefined) return message;
  if (/^[A-Z_][A-Z\d_]{0,79}$/.test(variable)) return `the variable ${variable} ${message}`;
  return "names a variable that is unset or empty: write $$ for a dollar sign";
}
