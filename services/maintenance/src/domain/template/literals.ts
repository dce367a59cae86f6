import { Fault } from "./error.ts";

const INTEGER = /^(?:0x[\da-f]+|0o[0-7]+|0b[01]+|0|[1-9]\d*)$/i;
const FLOAT = /^(?=.*[.e])(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
/** Far more than any 64-bit number needs. */
const LONGEST_NUMBER = 1000;

/** A number as Go writes it, with a sign, a base prefix and underscores. Integers are bigints. */
export function parseGoNumber(text: string): bigint | number | undefined {
  if (text.length > LONGEST_NUMBER) return undefined;
  const digits = text
    .replace(/^[+-]/, "")
    .replace(/(?<=[\da-fxo])_(?=[\da-f])/gi, "")
    .replace(/^0(?=[0-7]+$)/, "0o");
  const negative = text.startsWith("-");
  if (INTEGER.test(digits)) return negative ? -BigInt(digits) : BigInt(digits);
  const size = FLOAT.test(digits) ? Number(digits) : NaN;
  if (!Number.isFinite(size)) return undefined;
  return negative ? -size : size;
}

export const ESCAPES = new Map(
  Object.entries({ a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", "\\": "\\" }),
);

const ESCAPE = /((?:\\x[\da-fA-F]{2}|\\[0-3][0-7]{2})+)|\\(u[\da-fA-F]{4}|U[\da-fA-F]{8})|\\(.)/g;

/** The text of a Go string or character literal. */
export function unquote(literal: string): string {
  const body = literal.slice(1, -1);
  if (literal.startsWith("`")) return body.replaceAll("\r", "");
  return body.replace(ESCAPE, (escape, bytes?: string, point?: string, letter?: string) => {
    if (bytes) return Buffer.from(bytes.split("\\").slice(1).map(byteOf)).toString();
    const code = point ? Number.parseInt(point.slice(1), 16) : Infinity;
    if (code <= 0x10ffff) return String.fromCodePoint(code);
    const character = letter === literal[0] ? letter : ESCAPES.get(letter ?? "");
    if (character === undefined) throw new Fault(`${escape} is not an escape`);
    return character;
  });
}

function byteOf(digits: string): number {
  return Number(digits.startsWith("x") ? `0${digits}` : `0o${digits}`);
}
