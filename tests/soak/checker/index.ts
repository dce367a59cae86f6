// Holds a history to the promises. It is pure, and knows nothing of the services' insides.
import type { History } from "../history.ts";
import type { Limits } from "../limits.ts";
import { failures, leftHeld, unserved } from "./endings.ts";
import { eventsAmiss, watchesAmiss } from "./events.ts";
import {
  drainsUnderHolders,
  leasesCutShort,
  sharedResources,
  shrinksUnderHolders,
} from "./leases.ts";
import { idleCalms } from "./progress.ts";
import { lostWrites } from "./registers.ts";
import { fallingTokens } from "./tokens.ts";
import { budgetUsage, leaseUsage, podUsage, type Reading } from "./usage.ts";

type Check = (history: History, limits: Limits) => Iterable<string>;

export const PROMISES = {
  "one holder at a time": sharedResources,
  "tokens rise": fallingTokens,
  "no acknowledged write is lost": lostWrites,
  "events are complete and in order": eventsAmiss,
  "watches have no gap": watchesAmiss,
  "no leased node is drained": drainsUnderHolders,
  "no leased node is shrunk away": shrinksUnderHolders,
  "only a deadline takes a lease away": leasesCutShort,
  "no tree is over quota": (...given) => excesses([...leaseUsage(...given), ...podUsage(...given)]),
  "no budget is exceeded": (...given) => excesses([...budgetUsage(...given)]),
  "nothing fails without cause": failures,
  "work goes on between faults": idleCalms,
  "every waiter is served": unserved,
  "nothing is left held": leftHeld,
} satisfies Record<string, Check>;

/** Each promise that was broken, with a line for each time. The history need not be whole. */
export function check(history: History, limits: Limits): Record<string, readonly string[]> {
  const found = Object.entries<Check>(PROMISES).map(
    ([promise, breaches]) => [promise, [...breaches(history, limits)]] as const,
  );
  return Object.fromEntries(found.filter(([, lines]) => lines.length > 0));
}

function excesses(readings: readonly Reading[]): string[] {
  return readings
    .filter(({ users, max }) => users.length > max)
    .map(({ what, max, users }) => `${what} allows ${max}, and had ${users.join(", ")}`);
}
