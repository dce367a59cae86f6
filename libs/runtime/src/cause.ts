// What every service's domain carries along. This module imports nothing.

export interface Caller {
  readonly name: string;
  readonly groups: string[];
}

/** Who asked for something, and in which trace. */
export interface Cause {
  readonly caller: Caller;
  readonly trace: { readonly traceparent?: string; readonly tracestate?: string };
}

/** The cause of what a service does by itself. */
export const PADDOCK: Cause = { caller: { name: "paddock", groups: [] }, trace: {} };

/** Why something waits. */
export interface Blocker {
  readonly reason: string;
  readonly message: string;
  /** The object in the way, as "kind/name". */
  readonly ref: string;
}
