/** An admission's "no", as the API server passes it on to its client. */
export interface Denial {
  readonly code: 400 | 401 | 403 | 409 | 413 | 422 | 503;
  readonly message: string;
  /** The field at fault, which kubectl shows for a 422. */
  readonly field?: string;
}

/** Which object a denial is about, worded as Kubernetes' own errors word it. */
export interface Subject {
  readonly resource: string;
  readonly name: string;
}

export function forbidden({ resource, name }: Subject, why: string): Denial {
  return { code: 403, message: `${resource} "${name}" is forbidden: ${why}` };
}

export function conflict({ resource, name }: Subject, why: string): Denial {
  return { code: 409, message: `Operation cannot be fulfilled on ${resource} "${name}": ${why}` };
}

export function invalid(field: string, problems: readonly string[]): Denial {
  const message = problems.length === 1 ? problems.join("") : `[${problems.join(", ")}]`;
  return { code: 422, message, field };
}

export function notSeenYet(namespace: string): Denial {
  const message = `namespace "${namespace}" has not been reconciled yet: try again in a moment`;
  return { code: 503, message };
}
