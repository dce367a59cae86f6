import type { Status } from "nice-grpc-common";

/** The name of a gRPC status code, such as `NOT_FOUND`. */
export type ErrorCode = Exclude<keyof typeof Status, "OK">;

/** A call that failed, or a lease that was lost. */
export class PaddockError extends Error {
  override readonly name = "PaddockError";
  readonly code: ErrorCode;
  /** Stable, in UPPER_SNAKE_CASE: branch on this, never on the message. */
  readonly reason: string;
  /** Facts that go with the reason, such as the `field` of an `INVALID_FIELD`. */
  readonly details: Readonly<Record<string, string>>;

  constructor(
    code: ErrorCode,
    reason: string,
    message: string,
    details: Readonly<Record<string, string>> = {},
    options?: { cause?: unknown },
  ) {
    super(message, options);
    this.code = code;
    this.reason = reason;
    this.details = details;
  }
}

export function hasReason(error: unknown, ...reasons: string[]): error is PaddockError {
  return error instanceof PaddockError && reasons.includes(error.reason);
}

export function isUnavailable(error: unknown): error is PaddockError {
  return error instanceof PaddockError && error.code === "UNAVAILABLE";
}

/** The error that the server gives for a bad field, for what never gets as far as the server. */
export function invalidField(field: string, problem: string): PaddockError {
  return new PaddockError("INVALID_ARGUMENT", "INVALID_FIELD", `${field}: ${problem}`, { field });
}
