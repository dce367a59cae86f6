import type { Scalar } from "./nodes.ts";

const spelled = (value: Scalar, words: string) =>
  words.split(" ").map((word): [string, Scalar] => [word, value]);

const WORDS = new Map([
  ...spelled(true, "y Y yes Yes YES true True TRUE on On ON"),
  ...spelled(false, "n N no No NO false False FALSE off Off OFF"),
  ...spelled(null, "~ null Null NULL"),
  ...spelled(NaN, ".nan .NaN .NAN"),
  ...spelled(Infinity, ".inf .Inf .INF +.inf +.Inf +.INF"),
  ...spelled(-Infinity, "-.inf -.Inf -.INF"),
]);

const PREFIXED_INTEGER = /^0(?:x[\da-f]+|o[0-7]+|b[01]+)$/i;
const OCTAL_INTEGER = /^0[0-7]+$/;
const DECIMAL = /^(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
const FRACTION = /^\.\d+(?:_\d+)*(?:e[-+]?\d+(?:_\d+)*)?$/i;

/**
 * What unquoted text means to kubectl: YAML 1.1, but that dates and `1:30` stay text, and that
 * numbers follow Go, so that `1e3` and `0o17` are numbers too.
 */
export function resolvePlain(text: string): Scalar {
  if (text === "") return null;
  const word = text.length <= 5 ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  if (!/^[-+\d]/.test(text) && !FRACTION.test(text)) return text;

  const digits = text.replaceAll("_", "").replace(/^[-+]/, "");
  const size = magnitude(digits);
  if (!Number.isFinite(size)) return text;
  return text.startsWith("-") ? 0 - size : size;
}

function magnitude(digits: string): number {
  const prefixed = OCTAL_INTEGER.test(digits) ? `0o${digits}` : digits;
  if (PREFIXED_INTEGER.test(prefixed) && Number(prefixed) <= 2 ** 64) return Number(prefixed);
  return DECIMAL.test(digits) ? Number(digits) : NaN;
}

/** The value of text under a tag such as `!!int`; undefined if it is not of that type. */
export function resolveTagged(tag: string, text: string): Scalar | undefined {
  const value = resolvePlain(text);
  switch (tag) {
    case "!!null":
      return value === null ? value : undefined;
    case "!!bool":
      return typeof value === "boolean" ? value : undefined;
    case "!!int":
      return Number.isInteger(value) ? value : undefined;
    case "!!float":
      return typeof value === "number" ? value : undefined;
    case "!!binary":
      return /^[\sA-Za-z\d+/=]*$/.test(text) ? Buffer.from(text, "base64").toString() : undefined;
    default:
      return text;
  }
}
