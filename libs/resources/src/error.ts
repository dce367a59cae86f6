/** Input that Kubernetes would refuse. The message is the field, if there is one, and the problem. */
export class ResourceError extends Error {
  override readonly name = "ResourceError";
  /** A path such as `spec.containers[0].resources.requests[cpu]`; empty for a bare value. */
  readonly field: string;
  readonly problem: string;

  constructor(field: string, problem: string) {
    super(field === "" ? problem : `${field}: ${problem}`);
    this.field = field;
    this.problem = problem;
  }
}

/** A user's value as it may appear in a message: quoted, escaped and short. */
export function quoted(value: unknown): string {
  // What is inside may be nested too deeply to print.
  if (typeof value === "object" && value !== null) return Array.isArray(value) ? "a list" : "a map";
  const isNumber = typeof value === "number" || typeof value === "bigint";
  const text = isNumber ? String(value) : (JSON.stringify(value) ?? "nothing");
  return text.length > 48 ? `${text.slice(0, 47)}…` : text;
}
