import { readFileSync, statSync } from "node:fs";
import { decode } from "@paddock/documents/decode";
import { codeOf, messageOf, UsageError } from "@paddock/runtime/errors";
import { LARGEST_CREDENTIAL_BYTES, LONGEST_TOKEN, pastLimit } from "@paddock/runtime/limits";

const FILE_PROBLEMS: Readonly<Record<string, string>> = {
  ENOENT: "does not exist",
  EACCES: "cannot be read: permission denied",
};

/** The text of a file that holds a credential. `what` names it in errors, which never quote it. */
export function readSecret(what: string, path: string): string {
  const refuse = (problem: string) => new UsageError(`${what} ${path} ${problem}`);
  let bytes;
  let size = 0;
  try {
    // A pipe could be read only once, and these files are read again as they rotate.
    const stats = statSync(path);
    size = stats.size;
    if (stats.isFile() && size <= LARGEST_CREDENTIAL_BYTES) bytes = readFileSync(path);
  } catch (error) {
    throw refuse(FILE_PROBLEMS[codeOf(error) ?? ""] ?? `cannot be read: ${messageOf(error)}`);
  }
  if (size > LARGEST_CREDENTIAL_BYTES)
    throw refuse(pastLimit(size, LARGEST_CREDENTIAL_BYTES, "bytes"));
  if (!bytes) throw refuse("is not a regular file");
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
  if (token.length > LONGEST_TOKEN) {
    throw new UsageError(`${source} ${pastLimit(token.length, LONGEST_TOKEN, "characters")}`);
  }
  if (/^[!-~]+$/.test(token)) return token;
  throw new UsageError(
    `${source} is not a token: give one word of printable ASCII, with no "Bearer" before it`,
  );
}
