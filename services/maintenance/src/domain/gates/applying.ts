// What becomes of a node's clearance, once a pass knows who wants the node.
import { sameJson } from "@paddock/kube/json";
import type { Holder } from "../rows.ts";
import type { World } from "../world.ts";
import { wantsDrain } from "./claims.ts";
import { type Clearance, holdsLease, isGated, type Terms, wasRefused } from "./clearance.ts";

/** Room must go unused for this long before a holder is asked to make way for it. */
const IDLE_FIRST_MS = 1000;
/** A pin may still be on its way out. This also paces the tries on a cluster that is full. */
const PATIENCE_MS = 2000;

type Who = Pick<Holder, "kind" | "name">;

export interface Application {
  readonly node: string;
  /** Those that lack only the claims, and have their turn. */
  readonly applicants: readonly Who[];
  /** Someone else is known to hold the node's lease. */
  readonly leased: boolean;
  newName(this: void): string;
}

/** Returns the stored one itself if that is still right. */
export function nextClearance(world: World, application: Application): Clearance | undefined {
  const { node, leased } = application;
  const before = world.ledger.clearances.get(node);
  const slot = world.ledger.slots.get(node);
  if (slot) {
    if (!isGated(world) || (before && holdsLease(world, node))) return before;
    return before
      ? restate(world, before, slot.holders)
      : open(world, { ...application, applicants: slot.holders }, "queue");
  }
  const { applicants } = application;
  if (!isGated(world) || applicants.length === 0) return undefined;
  if (!before) return open(world, application, leased ? "next" : "try");

  const { approach } = before;
  if (approach === "try" ? wasRefused(before.lease) : approach === "next" && !leased) {
    return undefined;
  }
  const after = restate(world, before, applicants);
  // Capacity never looks at a granted drain again, so stricter terms take a new claim.
  const tightened = before.terms.allowPending && !after.terms.allowPending;
  if (tightened && wantsDrain(world, before)) return undefined;
  if (world.nowMs < (dueAtMs(after) ?? Infinity)) return after;
  return approach === "next" ? { ...after, approach: "queue" } : { ...after, short: true };
}

/** When time alone will change it. */
export function dueAtMs(clearance: Clearance): number | undefined {
  const { approach, openedAtMs, refusedAtMs, short } = clearance;
  if (approach === "next") return openedAtMs + IDLE_FIRST_MS;
  return short || refusedAtMs === undefined ? undefined : refusedAtMs + PATIENCE_MS;
}

/** Applicants share one drain, so the most pressing terms hold for all. */
export function termsOf({ ledger, config }: World, applicants: readonly Who[]): Terms {
  const wishes = applicants.flatMap(({ kind, name }) => {
    const request = kind === "request" ? ledger.book.requests.get(name) : undefined;
    if (request) return { drain: request.drain, reason: request.reason, trace: request.trace };
    const profile = kind === "profile" ? config?.profiles.get(name) : undefined;
    return profile ? { drain: profile.drain, reason: `profile ${name}`, trace: {} } : [];
  });
  const deadlines = wishes.flatMap(({ drain }) => drain.revokeAfterMs ?? []);
  const revokeAfterMs = deadlines.length > 0 ? Math.min(...deadlines) : undefined;
  const first = wishes.find(({ drain }) => drain.revokeAfterMs === revokeAfterMs);
  return {
    reason: first?.reason ?? "maintenance",
    allowPending: wishes.some(({ drain }) => drain.allowPending),
    revokeAfterMs,
    trace: first?.trace ?? {},
  };
}

function open(world: World, application: Application, approach: Clearance["approach"]): Clearance {
  const applicants = application.applicants.map(({ kind, name }) => ({ kind, name }));
  return {
    node: application.node,
    name: application.newName(),
    openedAtMs: world.nowMs,
    applicants,
    terms: termsOf(world, applicants),
    approach,
  };
}

function restate(world: World, before: Clearance, who: readonly Who[]): Clearance {
  const applicants = who.map(({ kind, name }) => ({ kind, name }));
  const terms = termsOf(world, applicants);
  if (sameJson(applicants, before.applicants) && sameJson(terms, before.terms)) return before;
  const sameDeadline = terms.revokeAfterMs === before.terms.revokeAfterMs;
  return { ...before, applicants, terms, revokeAtMs: sameDeadline ? before.revokeAtMs : undefined };
}
