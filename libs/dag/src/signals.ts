import { formatDuration } from "@paddock/runtime/duration";

/** Thrown by a transformer to have the object reconciled again later. */
export class Requeue extends Error {
  override readonly name = "Requeue";
  readonly afterMs: number;
  readonly reason: string;
  /** The transformers after this one still run. */
  readonly delayed: boolean;

  constructor(afterMs: number, reason: string, { delayed = false } = {}) {
    super(`requeue after: ${formatDuration(afterMs)} as: ${reason}`);
    this.afterMs = afterMs;
    this.reason = reason;
    this.delayed = delayed;
  }
}

/** Thrown by a transformer to end the chain with success: the plan is complete as it is. */
export class PrematureStop extends Error {
  override readonly name = "PrematureStop";

  constructor() {
    super("the chain of transformers was stopped early");
  }
}
