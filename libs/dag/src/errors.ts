export type GraphErrorReason =
  | "CYCLE"
  | "NO_ROOT"
  | "SEVERAL_ROOTS"
  | "MISSING_DEPENDENCY"
  | "UNKNOWN_VERTEX"
  | "INVALID_OBJECT"
  | "INVALID_WRITE"
  | "UNKNOWN_TYPE";

/** A mistake in how a graph was built. */
export class GraphError extends Error {
  override readonly name = "GraphError";
  /** Stable: branch on this, never on the message. */
  readonly reason: GraphErrorReason;

  constructor(reason: GraphErrorReason, message: string) {
    super(message);
    this.reason = reason;
  }
}

const MOST_NAMED = 20;

/** Joins names for a message, leaving out the middle of a long list. */
export function abridged(names: readonly string[], separator: string): string {
  if (names.length <= MOST_NAMED) return names.join(separator);
  const gap = `(${names.length - MOST_NAMED} more)`;
  return [...names.slice(0, MOST_NAMED / 2), gap, ...names.slice(-MOST_NAMED / 2)].join(separator);
}
