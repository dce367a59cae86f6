import type { Fleet } from "./fleet.ts";
import type { Request } from "./lease.ts";
import { refuse, type Refused } from "./refusals.ts";

/** Whose leases a caller may act on, and read the user data of. */
export type Reach = (lease: Pick<Request, "caller" | "source">) => boolean;

export const EVERY_LEASE: Reach = () => true;

/** That Paddock itself has a resource, for a step or as a part, is nobody's secret. */
export function mayKnowOwner(lease: Request, reach: Reach): boolean {
  return lease.source.kind === "step" || lease.source.kind === "needs" || reach(lease);
}

export function notOwner(id: string): Refused {
  const message = `lease ${id} is another caller's: acting on it needs leases:manage`;
  return refuse("NOT_OWNER", message, { lease: id });
}

/** A lease that is not there is left for the decision to refuse. */
export function checkReach(
  fleet: Fleet,
  id: string | undefined,
  reach: Reach,
): Refused | undefined {
  const lease = id === undefined ? undefined : fleet.leases.get(id);
  return lease && !reach(lease) ? notOwner(lease.id) : undefined;
}

export function checkReachOn(fleet: Fleet, resource: string, reach: Reach): Refused | undefined {
  return checkReach(fleet, fleet.resources.get(resource)?.holder?.leaseId, reach);
}
