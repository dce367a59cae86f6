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
