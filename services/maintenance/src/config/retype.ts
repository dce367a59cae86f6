import { Fault } from "../domain/template/error.ts";
import { formatFloat } from "../domain/template/format-float.ts";
import { parseGoNumber, unquote } from "../domain/template/literals.ts";

// Upstream reads the result of an expansion again, as if it were a command-line value.

export type Scalar = string | bigint | number | boolean | null;

const TRUE = ["t", "T", "true", "True", "TRUE", "on", "ON"];
const FALSE = ["f", "F", "false", "False", "FALSE", "off", "OFF"];
const QUOTED = /^(?:"(?:[^"\\\n]|\\.)*"|'[^']*')$/;
const ITEM = /\s*("(?:[^"\\\n]|\\.)*"|'[^']*'|[^,]*)\s*(?:,|$)/gy;

export function retype(expanded: string): Scalar {
  const text = expanded.trim();
  if (text === "null") return null;
  if (TRUE.includes(text) || FALSE.includes(text)) return TRUE.includes(text);
  return parseGoNumber(text) ?? unwrap(text);
}

/** Trimmed, and without the quotes that may enclose it. */
export function unwrap(expanded: string): string {
  const text = expanded.trim();
  if (!QUOTED.test(text)) return text;
  try {
    return text.startsWith("'") ? text.slice(1, -1) : unquote(text);
  } catch (error) {
    if (error instanceof Fault) return text;
    throw error;
  }
}

/** The items of `a, b` or `[a, b]`. */
export function splitList(expanded: string): string[] {
  const text = expanded.trim().replace(/^\[([^]*)\]$/, "$1");
  return Array.from(text.matchAll(ITEM), ([, item = ""]) => item).filter((item) => item !== "");
}

/** Whether upstream would make a list or a map of it, and so refuse it where text is wanted. */
export function looksStructured(expanded: string): boolean {
  const text = expanded.trim();
  return !QUOTED.test(text) && /^[[{"']|,/.test(text);
}

/** A scalar as Go prints it. */
export function textOf(value: NonNullable<Scalar>): string {
  return typeof value === "number" ? formatFloat(value) : String(value);
}
