// Who counts as a lease's holder.
import {
  isAnonymous,
  isAuthenticated,
  isLocal,
  type Permission,
  type Principal,
} from "@paddock/runtime";
import type { Caller } from "@paddock/runtime/cause";
import type { Fleet } from "../domain/fleet.ts";
import { isOwnLease, type Request } from "../domain/lease.ts";
import { EVERY_LEASE, notOwner, type Reach } from "../domain/reach.ts";
import { isRefused, type Refused } from "../domain/refusals.ts";

export const MANAGE: Permission = { resource: "leases", verb: "manage" };

/**
 * Nothing tells one anonymous caller from another. A resource in mid-step is nobody's, but parts
 * may serve an authenticated caller.
 */
const NOBODYS: Reach = ({ source, caller }) =>
  source.kind === "step" || (source.kind !== "needs" && !isAuthenticated(caller));

/** The leases that are a caller's own. */
export function reachOf(caller: Caller): Reach {
  if (isLocal(caller)) return EVERY_LEASE;
  if (isAnonymous(caller)) return NOBODYS;
  return (lease) => lease.caller.name === caller.name && !isOwnLease(lease);
}

/** For an RPC whose own permission is to end others' leases. An anonymous caller has none. */
export function operatorReachOf(caller: Caller): Reach {
  return isAnonymous(caller) ? NOBODYS : EVERY_LEASE;
}

/** Runs a decision as a holder and, failing that, as a manager: a holder costs no second check. */
export async function asHolder<T>(
  principal: Principal,
  attempt: (reach: Reach) => Promise<T | Refused>,
  own = reachOf(principal.caller),
): Promise<T | Refused> {
  const outcome = await attempt(own);
  const denied = isRefused(outcome) && outcome.reason === "NOT_OWNER";
  return denied && (await principal.may(MANAGE)) ? attempt(EVERY_LEASE) : outcome;
}

/** With no lease, the resource is idle: its user data is for the next holder. */
export async function mayReadUserData(
  principal: Principal,
  lease: Request | undefined,
): Promise<boolean> {
  const { caller } = principal;
  return (lease ? reachOf(caller)(lease) : !isAuthenticated(caller)) || principal.may(MANAGE);
}

/** An anonymous caller may move the whole fleet only while it is all within its reach. */
export function checkWholeFleet(fleet: Fleet, caller: Caller): Refused | undefined {
  for (const lease of isAnonymous(caller) ? fleet.leases.values() : []) {
    if (!isOwnLease(lease) && !NOBODYS(lease)) return notOwner(lease.id);
  }
  return undefined;
}
