/** The gRPC status codes that Paddock answers with. */
export type StatusName =
  | "INVALID_ARGUMENT"
  | "DEADLINE_EXCEEDED"
  | "NOT_FOUND"
  | "ALREADY_EXISTS"
  | "PERMISSION_DENIED"
  | "RESOURCE_EXHAUSTED"
  | "FAILED_PRECONDITION"
  | "ABORTED"
  | "OUT_OF_RANGE"
  | "INTERNAL"
  | "UNAVAILABLE"
  | "UNAUTHENTICATED";

/** An error for an API's caller. It leaves as a google.rpc.Status with ErrorInfo. */
export class ApiError extends Error {
  readonly status: StatusName;
  /** Stable, in UPPER_SNAKE_CASE. */
  readonly reason: string;
  /** Becomes ErrorInfo's metadata. `field` also becomes a BadRequest violation. */
  readonly details: Readonly<Record<string, string>>;

  constructor(
    status: StatusName,
    reason: string,
    message: string,
    details: Readonly<Record<string, string>> = {},
  ) {
    super(message);
    this.status = status;
    this.reason = reason;
    this.details = details;
  }
}

/** `field` is a path in the proto's own names, such as `clauses[0].type`. */
export function invalidField(field: string, problem: string): ApiError {
  return new ApiError("INVALID_ARGUMENT", "INVALID_FIELD", `${field}: ${problem}`, { field });
}

/** A fault that whoever runs the program can fix. It is printed as it stands, with no stack. */
export class OperatorError extends Error {}

/** An {@link OperatorError} in a flag or an input file: exit code 2, where the rest give 1. */
export class UsageError extends OperatorError {}

export function messageOf(error: unknown): string {
  // A failed connection to a name with several addresses has no message of its own.
  if (error instanceof AggregateError && error.message === "") return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or driver error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}
