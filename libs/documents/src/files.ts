import { createReadStream } from "node:fs";
import { codeOf, messageOf, UsageError } from "@paddock/runtime/errors";
import { LARGEST_FILE_BYTES } from "@paddock/runtime/limits";
import { readWithin, TooLarge } from "@paddock/runtime/reading";
import { TOO_LARGE } from "./limits.ts";

const CAUSES = new Map([
  ["ENOENT", "no such file"],
  ["EISDIR", "is a folder, not a file"],
  ["EACCES", "permission denied"],
]);

/** Reads a file of bounded size, or throws a {@link UsageError} that names it. */
export function readBytes(path: string): Promise<Uint8Array> {
  return collect(path, () => createReadStream(path));
}

/** Reads a command's FILE argument, where `-` is standard input. `file` names it in problems. */
export async function readInput(path: string): Promise<{ file: string; bytes: Uint8Array }> {
  if (path !== "-") return { file: path, bytes: await readBytes(path) };
  return { file: "stdin", bytes: await collect("stdin", () => process.stdin) };
}

export function unreadable(file: string, error: unknown): UsageError {
  return new UsageError(`${file}: ${CAUSES.get(codeOf(error) ?? "") ?? messageOf(error)}`);
}

async function collect(file: string, open: () => AsyncIterable<Uint8Array>): Promise<Uint8Array> {
  try {
    return await readWithin(open(), LARGEST_FILE_BYTES);
  } catch (error) {
    throw unreadable(file, error instanceof TooLarge ? TOO_LARGE : error);
  }
}
