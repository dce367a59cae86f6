import { readFileSync, statSync } from "node:fs";
import { decode } from "@paddock/documents/decode";
import { codeOf, messageOf, UsageError } from "@paddock/runtime/errors";

/** Room for a bundle of every public authority. */
const LARGEST_FILE_BYTES = 1024 * 1024;
/** Node's HTTP servers take 16 KiB of headers in all. */
const LONGEST_TOKEN = 15_000;

const FILE_PROBLEMS: Readonly<Record<string, string>> = {
  ENOENT: "does not exist",
  EACCES: "cannot be read: permission denied",
};

/** The text of a file that holds a credential. `what` names it in errors, which never quote it. */
export function readSecret(what: string, path: string): string {
  const refuse = (problem: string) => new UsageError(`${what} ${path} ${problem}`);
  let bytes;
  try {
    // A pipe could be read only once, and these files are read again as they rotate.
    const stats = statSync(path);
    if (stats.isFile() && stats.size <= LARGEST_FILE_BYTES) bytes = readFileSync(path);
  } catch (error) {
    throw refuse(FILE_PROBLEMS[codeOf(error) ?? ""] ?? `cannot be read: ${messageOf(error)}`);
  }
  if (!bytes) throw refuse("is not a regular file of at most 1 MiB");
  try {
    return decode(bytes);
  } catch {
    throw refuse("is not text");
  }
}

export function readToken(what: string, path: string): string {
  return checkToken(`${what} ${path}`, readSecret(what, path));
}

/** The token without the space around it. A library that refused it would quote it in the error. */
export function checkToken(source: string, text: string): string {
  const token = text.trim();
  if (token === "") throw new UsageError(`${source} is empty`);
  if (token.length <= LONGEST_TOKEN && /^[!-~]+$/.test(token)) return token;
  throw new UsageError(
    `${source} is not a token: give one word of printable ASCII, with no "Bearer" before it`,
  );
}
