import { codeOf, messageOf, OperatorError } from "@paddock/runtime/errors";

/** One line for an operator, on why an engine failed. */
export function describeFailure(place: string, cause: unknown): string {
  return `cannot use ${place}: ${messageOf(cause)}${hintFor(codeOf(cause) ?? "")}`;
}

function hintFor(code: string): string {
  // SQLite says "full" only for ENOSPC. A quota or a file-size limit is just an "I/O error".
  if (code.startsWith("SQLITE_IOERR")) return " (is the disk or its quota full?)";
  // A restore replaces a store in a transaction, which a damaged file cannot hold.
  return /^SQLITE_(CORRUPT|NOTADB)/.test(code)
    ? " (to restore a backup, first move it away, with its -wal and -shm files)"
    : "";
}

export class MissingStoreError extends OperatorError {
  readonly place: string;

  constructor(service: string, place: string) {
    super(`there is no store of ${service} in ${place}`);
    this.place = place;
  }
}
