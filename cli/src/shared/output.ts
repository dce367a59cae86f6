import { once } from "node:events";
import { toYaml } from "@paddock/documents";
import type { OutputFormat } from "./options.ts";

/** Controls, line separators, and the marks that reorder the text around them. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const SHORT_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

export type Cell = string | number | undefined;

/** Writes `value` to stdout as JSON, YAML or names, or else the text that `asTable` returns. */
export function print(format: OutputFormat, value: unknown, asTable: () => string): void {
  if (format === "yaml") process.stdout.write(toYaml(value));
  else if (format === "name")
    process.stdout.write(
      namesIn(value)
        .map((name) => `${printable(name)}\n`)
        .join(""),
    );
  else process.stdout.write(`${format === "json" ? toJson(value, 2) : asTable()}\n`);
}

/** Each object's id, or else its name. A reply with neither stands for the first object in it. */
function namesIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(namesIn);
  if (typeof value !== "object" || value === null) return [];
  const own = ("id" in value && value.id) || ("name" in value && value.name);
  return typeof own === "string" ? [own] : namesIn(Object.values(value)[0]);
}

/** Tells the user something on stderr, which leaves stdout to the result. */
export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** A note for each of the first lines, and one that counts the rest. */
export function noteSome(lines: readonly string[], most: number): void {
  for (const line of lines.slice(0, most)) note(line);
  if (lines.length > most) note(`(and ${lines.length - most} more)`);
}

/** Writes to stdout. A slow reader holds the writer back, instead of filling our memory. */
export async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

/** Keeps text that others wrote on one line, and from steering the terminal. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (char) => SHORT_ESCAPES[char] ?? unicodeEscape(char));
}

/** {@link printable} for text that is meant to have lines and tabs. */
export function printableLines(text: string): string {
  return text.replace(UNPRINTABLE, (char) =>
    char === "\n" || char === "\t" ? char : printable(char),
  );
}

/** JSON.stringify escapes only the first 32 control characters. */
export function toJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, undefined, indent).replace(UNPRINTABLE, (char) =>
    char === "\n" ? char : unicodeEscape(char),
  );
}

/** Aligned columns under a header, or `whenEmpty` if there are no rows. */
export function table(header: readonly string[], rows: readonly Cell[][], whenEmpty = ""): string {
  return rows.length === 0 && whenEmpty ? printable(whenEmpty) : align([header, ...rows]);
}

/** One `Name: value` line for each value that is set. */
export function fields(values: Readonly<Record<string, Cell>>): string {
  const set = Object.entries(values).filter(([, value]) => value !== undefined && value !== "");
  return align(set.map(([name, value]) => [`${name}:`, value]));
}

function align(rows: readonly (readonly Cell[])[]): string {
  const texts = rows.map((row) => row.map((cell) => printable(String(cell ?? "")) || "-"));
  const widths: number[] = [];
  for (const row of texts) {
    row.forEach((text, column) => (widths[column] = Math.max(widths[column] ?? 0, text.length)));
  }
  const line = (row: string[]) => row.map((text, column) => text.padEnd(widths[column] ?? 0));
  return texts.map((row) => line(row).join("  ").trimEnd()).join("\n");
}

function unicodeEscape(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
