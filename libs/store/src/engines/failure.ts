import { codeOf, messageOf, OperatorError } from "@paddock/runtime/errors";

/** One line for an operator, on why an engine failed. */
export function describeFailure(place: string, cause: unknown): string {
  // SQLite says "full" only for ENOSPC. A quota or a file-size limit is just an "I/O error".
  const hint = codeOf(cause)?.startsWith("SQLITE_IOERR") ? " (is the disk or its quota full?)" : "";
  return `cannot use ${place}: ${messageOf(cause)}${hint}`;
}

export class MissingStoreError extends OperatorError {
  readonly place: string;

  constructor(service: string, place: string) {
    super(`there is no store of ${service} in ${place}`);
    this.place = place;
  }
}
