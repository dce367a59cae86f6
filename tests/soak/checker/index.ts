// Holds a history to the promises. It is pure, and knows nothing of the services' insides.
import type { History } from "../history.ts";
import type { Limits } from "../limits.ts";
import { failures, leftHeld, unserved } from "./endings.ts";
import {
  drainsUnderHolders,
  leasesCutShort,
  sharedResources,
  shrinksUnderHolders,
} from "./leases.ts";
import { budgetUsage, leaseUsage, podUsage, type Reading } from "./usage.ts";

type Check = (history: History, limits: Limits) => Iterable<string>;

export const PROMISES: Readonly<Record<string, Check>> = {
  "one holder at a time": sharedResources,
  "no leased node is drained": drainsUnderHolders,
  "no leased node is shrunk away": shrinksUnderHolders,
  "only a deadline takes a lease away": leasesCutShort,
  "no tree is over quota": (...given) => excesses([...leaseUsage(...given), ...podUsage(...given)]),
  "no budget is exceeded": (...given) => excesses([...budgetUsage(...given)]),
  "nothing fails without cause": failures,
  "every waiter is served": unserved,
  "nothing is left held": leftHeld,
};

/** Each promise that was broken, with a line for each time. */
export function check(history: History, limits: Limits): Record<string, readonly string[]> {
  const found = Object.entries(PROMISES).map(
    ([promise, breaches]) => [promise, [...breaches(history, limits)]] as const,
  );
  return Object.fromEntries(found.filter(([, lines]) => lines.length > 0));
}

function excesses(readings: readonly Reading[]): string[] {
  return readings
    .filter(({ users, max }) => users.length > max)
    .map(({ what, max, users }) => `${what} allows ${max}, and had ${users.join(", ")}`);
}
