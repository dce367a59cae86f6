// Boskos' operations, which name a resource and an owner where ours name a lease.
import { acquire, away, setPresence, takeTurn } from "./acquiring.ts";
import { namespaceOf } from "./charges.ts";
import { releaseOne } from "./ending.ts";
import type { Fleet } from "./fleet.ts";
import { grantByName } from "./granting.ts";
import { heartbeat, isOverdue } from "./holding.ts";
import { type HeldLease, isOwnLease, type LiveLease } from "./lease.ts";
import { mayKnowOwner, notOwner, type Reach } from "./reach.ts";
import { checkRecovered } from "./recovery.ts";
import { isRefused, refuse, type Refused, resourceNotFound } from "./refusals.ts";
import type { Resource, UserData } from "./resource.ts";
import { oldestFirst } from "./stock.ts";
import type { Transaction } from "./transaction.ts";
import { patchUserData } from "./user-data.ts";

const source = { kind: "boskos" } as const;

interface Asking {
  readonly state: string;
  readonly heldState: string;
  readonly owner: string;
}

/** Whether a grant needs a neighbour's word, and so more than one write. */
export function needsNeighbour(fleet: Fleet, type: string, owner: string): boolean {
  return (fleet.nodeTypes.get(type) ?? namespaceOf(fleet, type, owner)) !== undefined;
}

/** One poll. With a request id the caller has a place in the queue, and a repeat is harmless. */
export function poll(
  tx: Transaction,
  asking: Asking & { type: string; requestId: string | undefined },
): LiveLease | Refused {
  const { type, state, heldState, owner, requestId } = asking;
  const requestKey =
    requestId && JSON.stringify([tx.cause.caller.name, type, state, owner, requestId]);
  const earlier = requestKey ? tx.fleet.leaseByRequest(requestKey) : undefined;
  if (!earlier) {
    const clauses = [{ type, count: 1 }];
    const namespace = namespaceOf(tx.fleet, type, owner);
    const request = {
      source,
      owner,
      clauses,
      state,
      heldState,
      priority: 0,
      requestKey,
      namespace,
    };
    return acquire(tx, request, requestKey ? away(tx, source) : undefined);
  }
  if (earlier.phase === "held") return heartbeat(tx, earlier);
  const waiter = { ...earlier, heldState };
  const outcome = takeTurn(tx, waiter);
  const lease = Array.isArray(outcome) ? waiter : outcome;
  if (lease.phase === "waiting") setPresence(tx, lease, away(tx, source));
  return lease;
}

/** Takes all of the named resources or none, ignoring the queue. Each gets a lease of its own. */
export function acquireByState(
  tx: Transaction,
  names: readonly string[],
  asking: Asking,
): Resource[] | Refused {
  const refusal = checkRecovered(tx.fleet);
  if (refusal) return refusal;
  const idle: Resource[] = [];
  for (const name of new Set(names)) {
    const [resource] = tx.fleet.idle({ name, count: 1 }, asking.state);
    if (!resource) return refuse("RESOURCES_BUSY", `"${name}" is not idle in that state`);
    const { type, node } = resource;
    if (
      node ||
      needsNeighbour(tx.fleet, type, asking.owner) ||
      tx.fleet.policy(type).requireNamespace
    ) {
      return refuse("RESOURCES_BUSY", `"${name}" is granted only through the queue`);
    }
    idle.push(resource);
  }
  return idle.toSorted(oldestFirst).map((resource) => {
    grantByName(tx, resource, { source, ...asking });
    return tx.fleet.resource(resource.name);
  });
}

export function releaseByName(
  tx: Transaction,
  { name, owner, state }: { name: string; owner: string; state: string },
  reach: Reach,
): Refused | undefined {
  const lease = leaseOfOwner(tx, name, owner, reach);
  if (isRefused(lease)) return lease;
  releaseOne(tx, lease, name, state);
  return undefined;
}

export function updateByName(
  tx: Transaction,
  { name, owner, state }: { name: string; owner: string; state: string },
  patch: UserData,
  reach: Reach,
): Refused | undefined {
  const lease = leaseOfOwner(tx, name, owner, reach);
  if (isRefused(lease)) return lease;
  const resource = tx.fleet.resource(name);
  if (resource.state !== state) {
    return refuse("STATE_MISMATCH", `"${name}" is in another state`, { state: resource.state });
  }
  const refusal = patchUserData(tx, resource, patch);
  if (!refusal) heartbeat(tx, lease);
  return refusal;
}

/** A mismatch names the owner only to a caller who may know it. */
function leaseOfOwner(
  tx: Transaction,
  name: string,
  owner: string,
  reach: Reach,
): HeldLease | Refused {
  const resource = tx.fleet.resources.get(name);
  if (!resource) return resourceNotFound(name);
  const found = tx.fleet.leaseOn(resource);
  const lease = found && !isOverdue(tx.fleet, found, tx.nowMs) ? found : undefined;
  if (lease?.owner === owner && !isOwnLease(lease))
    return reach(lease) ? lease : notOwner(lease.id);
  const details = !lease || mayKnowOwner(lease, reach) ? { owner: lease?.owner ?? "" } : undefined;
  return refuse("OWNER_MISMATCH", `"${name}" has another holder`, details);
}
