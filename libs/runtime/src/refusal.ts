/**
 * A decision's "no", as a value: it knows nothing of gRPC or HTTP. The store undoes whatever a
 * decision changed before it refused.
 */
export class Refusal<Reason extends string = string> {
  readonly reason: Reason;
  /** Names the cause and says what to do. */
  readonly message: string;
  readonly details: Readonly<Record<string, string>>;

  constructor(reason: Reason, message: string, details: Record<string, string> = {}) {
    this.reason = reason;
    this.message = message;
    this.details = details;
  }
}

/** A service's typed way to refuse, and to tell a refusal from a result. */
export function refusals<Reason extends string>(): {
  refuse: (reason: Reason, message: string, details?: Record<string, string>) => Refusal<Reason>;
  isRefused: (outcome: unknown) => outcome is Refusal<Reason>;
} {
  return {
    refuse: (reason, message, details) => new Refusal(reason, message, details),
    isRefused: (outcome) => outcome instanceof Refusal,
  };
}
