import { textMeter } from "./allowance.ts";
import { formatFloat } from "./format-float.ts";
import { ESCAPES } from "./literals.ts";
import { type Composite, entriesOf, isComposite, typeName, type Value, valueOf } from "./values.ts";

interface Directive {
  readonly verb: string;
  readonly flags: string;
  /** `%+v`, where the plus asks for the names of fields and not for a sign. */
  readonly named?: boolean;
  readonly width?: number | undefined;
  readonly precision?: number | undefined;
}

const DIRECTIVE = /%([-+# 0]*)(\d{1,4}|\*)?(?:\.(\d{1,4}|\*|))?(?:\[(\d+)\])?([^]?)/gu;
const RADIXES = new Map(Object.entries({ v: 10, d: 10, b: 2, o: 8, x: 16, X: 16 }));
const PREFIXES = new Map(Object.entries({ b: "0b", o: "0", x: "0x", X: "0x" }));
const LETTERS = new Map([...ESCAPES].map(([letter, character]) => [character, letter]));
const WIDEST = 9999;

export const UNPRINTABLE = /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/u;

/** Go's `%v`. */
export function show(value: Value): string {
  return format(value, { verb: "v", flags: "" });
}

/** Go's `Sprint`: a space goes between two values if neither is text. */
export function sprint(values: readonly Value[]): string {
  const apart = (i: number) =>
    i > 0 && typeof values[i] !== "string" && typeof values[i - 1] !== "string";
  const metered = textMeter();
  return values.map((value, i) => (apart(i) ? " " : "") + metered(show(value))).join("");
}

/** Go's `Sprintln`. */
export function sprintln(values: readonly Value[]): string {
  const metered = textMeter();
  return `${values.map((value) => metered(show(value))).join(" ")}\n`;
}

/** Go's `Sprintf`, which writes its complaints into the result. */
export function sprintf(layout: string, values: readonly Value[]): string {
  let next = 0;
  let reordered = false;
  const [made, read] = [textMeter(), textMeter()];
  const size = (text: string | undefined) => {
    if (text !== "*") return text === undefined ? undefined : Number(text);
    const given = values[next++];
    return typeof given === "bigint" ? Math.min(Math.abs(Number(given)), WIDEST) : undefined;
  };

  const text = layout.replace(DIRECTIVE, (_, flags: string, ...parts: (string | undefined)[]) => {
    const [width, precision, index, verb = ""] = parts;
    const named = verb === "v" && flags.includes("+");
    const directive = {
      verb,
      flags: named ? flags.replaceAll("+", "") : flags,
      named,
      width: size(width),
      precision: size(precision),
    };
    if (verb === "") return "%!(NOVERB)";
    if (verb === "%") return "%";
    if (index !== undefined) {
      reordered = true;
      if (Number(index) < 1 || Number(index) > values.length) return `%!${verb}(BADINDEX)`;
      next = Number(index) - 1;
    }
    if (next >= values.length) return `%!${verb}(MISSING)`;
    const value = values[next++];
    // An index can name one long text again and again.
    return made(format(typeof value === "string" ? read(value) : value, directive));
  });
  const extra = reordered ? [] : values.slice(next);
  return extra.length > 0
    ? `${text}%!(EXTRA ${extra.map((value) => made(typed(value))).join(", ")})`
    : text;
}

function format(value: Value, directive: Directive): string {
  if (directive.verb === "T") return pad(typeName(value), directive);
  if (isComposite(value)) return formatComposite(value, directive);
  const text = formatScalar(value, directive);
  return text ?? `%!${directive.verb}(${typed(value, directive)})`;
}

function typed(value: Value, directive: Directive = { verb: "v", flags: "" }): string {
  if (value === undefined || value === null) return "<nil>";
  return `${typeName(value)}=${format(value, { ...directive, verb: "v" })}`;
}

function formatComposite(value: Composite, directive: Directive): string {
  const { type, data } = value;
  if (type.text) return format(type.text(data), directive);
  const part = (one: Value) => format(one, directive);
  if (type.kind === "struct") {
    const fields = [...(type.fields ?? [])].map(([name, field]) => {
      const label = directive.named ? `${name}:` : "";
      return label + part(valueOf(field.type, field.read(data, [])));
    });
    return `{${fields.join(" ")}}`;
  }
  const entries = entriesOf(value);
  if (type.kind === "list") return `[${entries.map(([, item]) => part(item)).join(" ")}]`;
  return `map[${entries.map(([key, item]) => `${part(key)}:${part(item)}`).join(" ")}]`;
}

/** Undefined if the verb does not suit the value. */
function formatScalar(value: Exclude<Value, Composite>, directive: Directive): string | undefined {
  const { verb, precision } = directive;
  switch (typeof value) {
    case "string":
      return formatText(value, directive);
    case "bigint":
      return formatInteger(value, directive);
    case "number": {
      if (!"vefgEFG".includes(verb)) return undefined;
      const text = formatFloat(value, verb === "v" ? "g" : verb.toLowerCase(), precision);
      return padNumber("EG".includes(verb) ? text.toUpperCase() : text, directive);
    }
    case "boolean":
      return "vt".includes(verb) ? pad(String(value), directive) : undefined;
    default:
      return verb === "v" ? pad("<nil>", directive) : undefined;
  }
}

function formatText(value: string, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  if (verb === "x" || verb === "X") {
    const digits = Buffer.from(value).subarray(0, precision).toString("hex");
    const prefix = flags.includes("#") ? "0x" : "";
    const runs = digits.match(flags.includes(" ") ? /../g : /.+/g) ?? [];
    const hex = runs.map((run) => prefix + run).join(" ");
    return pad(verb === "X" ? hex.toUpperCase() : hex, directive);
  }
  const text = Array.from(value).slice(0, precision).join("");
  if (verb === "q" || (verb === "v" && flags.includes("#")))
    return pad(quoted(text, '"', flags), directive);
  return verb === "s" || verb === "v" ? pad(text, directive) : undefined;
}

function formatInteger(value: bigint, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  if (verb === "c" || verb === "q") {
    const character = String.fromCodePoint(value < 0 || value > 0x10ffff ? 0xfffd : Number(value));
    return pad(verb === "q" ? quoted(character, "'", flags) : character, directive);
  }
  const radix = RADIXES.get(verb);
  if (radix === undefined) return undefined;
  // Go writes no digit for this, and no sign.
  if (value === 0n && precision === 0) return " ".repeat(directive.width ?? 0);
  const digits = (value < 0 ? -value : value).toString(radix).padStart(precision ?? 0, "0");
  const prefix = flags.includes("#") ? (PREFIXES.get(verb) ?? "") : "";
  const text = (value < 0 ? "-" : "") + prefix + digits;
  const padding =
    precision === undefined ? directive : { ...directive, flags: flags.replaceAll("0", "") };
  return padNumber(verb === "X" ? text.toUpperCase() : text, padding);
}

function padNumber(text: string, directive: Directive): string {
  const { flags, width = 0 } = directive;
  const plus = flags.includes("+") ? "+" : flags.includes(" ") ? " " : "";
  const sign = text.startsWith("-") ? "-" : plus;
  const digits = text.replace(/^-/, "");
  const zeros = flags.includes("0") && !flags.includes("-");
  return pad(sign + (zeros ? digits.padStart(width - sign.length, "0") : digits), directive);
}

function pad(text: string, { flags, width }: Directive): string {
  const missing = width === undefined ? 0 : Math.max(0, width - Array.from(text).length);
  if (flags.includes("-")) return text + " ".repeat(missing);
  return (flags.includes("0") ? "0" : " ").repeat(missing) + text;
}

function quoted(text: string, mark: string, flags: string): string {
  const unprintable = flags.includes("+") ? /[^ -~]/ : UNPRINTABLE;
  const escaped = Array.from(text, (character) => {
    const letter = character === mark ? mark : LETTERS.get(character);
    if (letter) return `\\${letter}`;
    if (!unprintable.test(character)) return character;
    const code = character.codePointAt(0) ?? 0;
    const [prefix, length] = code < 0x80 ? ["x", 2] : code <= 0xffff ? ["u", 4] : ["U", 8];
    return `\\${prefix}${code.toString(16).padStart(length, "0")}`;
  });
  return mark + escaped.join("") + mark;
}
