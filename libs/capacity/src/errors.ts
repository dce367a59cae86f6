export type CapacityErrorReason =
  | "INVALID_OBJECT"
  | "INVALID_POOL"
  | "INVALID_SIZE"
  | "SIZE_OUTSIDE_RULES"
  | "VERSION_CONFLICT"
  | "POOL_NOT_FOUND"
  | "NODE_NOT_FOUND"
  | "NODE_EXCLUDED";

/** Bad input, or a change that is refused. */
export class CapacityError extends Error {
  override readonly name = "CapacityError";
  /** Stable: branch on this, never on the message. */
  readonly reason: CapacityErrorReason;
  /** The field at fault, such as `rules.maxSize`, or empty. */
  readonly field: string;
  /** The message without the field. */
  readonly problem: string;

  constructor(reason: CapacityErrorReason, problem: string, field = "") {
    super(field === "" ? problem : `${field}: ${problem}`);
    this.reason = reason;
    this.field = field;
    this.problem = problem;
  }
}
