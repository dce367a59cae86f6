import { ApiError } from "../errors.ts";
import { Load, type Limits } from "../load.ts";
import { Intake } from "../sockets/intake.ts";
import { Turnstile } from "../turnstile.ts";
import type { Policy } from "./policy.ts";
import { OVERLOADED } from "./refusals.ts";

const CALLS_PER_TURN = 100;
/** Each keeps a stream open. */
const MOST_REFUSALS_WAITING = 20_000;

/** One listener's way in: whom it lets through, how much, and what it has turned away. */
export class Door {
  readonly name: string;
  readonly policy: Policy;
  readonly ordinary: Load;
  /** As much room again, which ordinary calls cannot take. */
  readonly essential: Load;
  /** For the handlers of ordinary RPCs, so that essential ones overtake them. */
  readonly starts = new Turnstile(CALLS_PER_TURN);
  /** Refusing an RPC costs nearly as much as serving it, and some callers come straight back. */
  readonly refusals = new Turnstile(CALLS_PER_TURN, MOST_REFUSALS_WAITING);
  readonly intake = new Intake(CALLS_PER_TURN, this.refusals);
  /** Counts by limit. */
  readonly shed = zeros(["calls", "streams", "bytes", "unauthenticated"]);
  /** Counts by reason. */
  readonly refused = zeros([
    "NO_CREDENTIALS",
    "BAD_CREDENTIALS",
    "PERMISSION_DENIED",
    "AUTH_UNAVAILABLE",
    "FOREIGN_ORIGIN",
  ]);

  constructor(name: string, policy: Policy, limits: Limits) {
    this.name = name;
    this.policy = policy;
    this.ordinary = new Load(limits);
    this.essential = new Load(limits);
  }

  count(refusal: unknown): void {
    if (!(refusal instanceof ApiError)) return;
    const { reason, details } = refusal;
    const [counts, key] =
      reason === OVERLOADED ? [this.shed, details.limit ?? ""] : [this.refused, reason];
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
}

/** A series that begins with its first event would show no increase. */
function zeros(keys: readonly string[]): Map<string, number> {
  return new Map(keys.map((key) => [key, 0]));
}
