import { type Blocker, PaddockError } from "@paddock/client";
import type fc from "fast-check";
import type { Fleet } from "../../support/fleet/index.ts";
import type { Entry } from "../history.ts";
import type { Observer } from "../observer.ts";

export interface Stage {
  readonly fleet: Fleet;
  readonly observer: Observer;
  record(this: void, entry: Entry): void;
  /** Aborts when the run is over, whatever is still under way. */
  readonly signal: AbortSignal;
}

/** One kind of client, which performs one plan after another. */
export interface Actor<Plan> {
  readonly name: string;
  readonly copies: number;
  readonly plans: fc.Arbitrary<Plan>;
  /** Resolves with the outcome. To reject is to fail the run. */
  perform(plan: Plan, op: string, stage: Stage): Promise<string>;
}

/** The reason for a refusal, if that or its code was expected. Any other error is thrown on. */
export function refusal(error: unknown, ...expected: string[]): string {
  if (!(error instanceof PaddockError)) throw error;
  if (expected.includes(error.reason) || expected.includes(error.code)) return error.reason;
  throw error;
}

/** Records each new thing that an operation is said to wait for. */
export function blockerRecorder(op: string, { record }: Stage) {
  const heard = new Set<string>();
  return (blocker: Blocker | undefined): void => {
    if (!blocker) return;
    const { reason, message, ref } = blocker;
    if (heard.has(`${reason} ${ref}`)) return;
    heard.add(`${reason} ${ref}`);
    record({ type: "blocked", op, reason, message });
  };
}
