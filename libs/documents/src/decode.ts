import { encodingOf } from "@paddock/runtime/encoding";
import { LARGEST_FILE_BYTES } from "@paddock/runtime/limits";
import { TOO_LARGE } from "./limits.ts";
import { SyntaxFault } from "./problems.ts";

/** The text of a UTF-8 or UTF-16 file, with no byte order mark and with `\n` ending each line. */
export function decode(bytes: Uint8Array): string {
  if (bytes.length > LARGEST_FILE_BYTES) throw new SyntaxFault(1, TOO_LARGE);
  const encoding = encodingOf(bytes);
  try {
    return normalize(new TextDecoder(encoding, { fatal: true }).decode(bytes));
  } catch {
    const text = new TextDecoder(encoding).decode(bytes);
    const line = 1 + countLineEnds(text.slice(0, text.indexOf("\uFFFD")));
    throw new SyntaxFault(line, `is not ${encoding.toUpperCase()} text: save the file as UTF-8`);
  }
}

/** Files joined with `---` each bring their own byte order mark. */
export function normalize(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(/(^|\n---\n|\n(?=\uFEFF---))\uFEFF/g, "$1");
}

export function countLineEnds(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) count++;
  return count;
}
