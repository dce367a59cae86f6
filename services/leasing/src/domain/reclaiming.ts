// Making a grant again that a restore has lost.
import { PADDOCK } from "@paddock/runtime/cause";
import { giveNotice } from "./claims.ts";
import { retireResource } from "./dynamic.ts";
import { endHold, releaseNeeds } from "./ending.ts";
import type { Fleet } from "./fleet.ts";
import { grant, holderOf, newRequest, partsRequest } from "./granting.ts";
import { heartbeat, renew } from "./holding.ts";
import type { HeldLease, Request } from "./lease.ts";
import { LIMITS } from "./limits.ts";
import type { Item, Receipt } from "./receipt.ts";
import { recovering, type Recovery } from "./recovery.ts";
import { isRefused, leaseNotFound, refuse, type Refused } from "./refusals.ts";
import type { Resource, UserData } from "./resource.ts";
import { STATE } from "./states.ts";
import { addResource, writeResource } from "./stocking.ts";
import type { Transaction } from "./transaction.ts";
import { mergeUserData } from "./user-data.ts";

/** For a lease that no restore has lost, this is a renewal. `userData` is by resource. */
export function reclaim(
  tx: Transaction,
  { request, token, grantedAtMs, items }: Receipt,
  userData: ReadonlyMap<string, UserData>,
): HeldLease | Refused {
  const { fleet } = tx;
  const { recovery } = fleet;
  const { id } = request;
  const known = fleet.leases.get(id);
  if (!recovery || token <= recovery.lastToken || known?.phase === "held") {
    return renew(tx, id, undefined);
  }
  for (const item of items) {
    // It has been reclaimed once, and has ended since.
    if (fleet.reclaims.get(item.name)?.provenToken === token) return leaseNotFound(id);
    const refusal = checkItem(fleet, recovery, item, token);
    if (refusal) return refusal;
  }
  // The backup may have it as a waiter.
  fleet.leases.delete(id);
  const resources: Resource[] = [];
  for (const [index, item] of items.entries()) {
    const resource = setAside(tx, request, item);
    const field = `resources[${index}].user_data`;
    const latest = mergeUserData({}, userData.get(item.name) ?? resource.userData, field);
    if (isRefused(latest)) return latest;
    resources.push(writeResource(tx, resource, { userData: latest }));
  }
  const lease = regrant(tx, request, resources, { token, atMs: grantedAtMs });
  for (const item of items) prove(tx, recovery, item, lease);
  return lease;
}

function prove(tx: Transaction, recovery: Recovery, item: Item, lease: HeldLease): void {
  const { token, owner } = lease;
  tx.fleet.reclaims.put({ resource: item.name, confirmed: { token, owner }, provenToken: token });
  reclaimParts(tx, recovery, item, lease);
}

/** Grants what has been set aside, and counts that as word from its holder. */
export function regrant(
  tx: Transaction,
  request: Request,
  resources: readonly Resource[],
  occasion: Parameters<typeof grant>[3],
): HeldLease {
  const lease = heartbeat(tx, grant(tx, request, resources, { ...occasion, reclaimed: true }));
  for (const { name } of resources) giveNotice(tx, name);
  const told = tx.fleet.leases.get(lease.id);
  return told?.phase === "held" ? told : lease;
}

/** Takes a resource from whoever the backup says has it, or makes it again, for `request`. */
export function setAside(tx: Transaction, request: Request, { name, type, pin }: Item): Resource {
  const { fleet } = tx;
  const lease = fleet.leaseOn(fleet.resources.get(name) ?? makeAgain(tx, name, type));
  if (lease) endHold(tx, lease, { reason: "replaced" });
  const parent = lease?.source.kind === "needs" && fleet.resource(lease.source.parent);
  // Its parts went to another, so it had been torn down.
  if (parent && !parent.holder) retireResource(tx, parent);

  const resource = fleet.resource(name);
  const holder = holderOf(fleet, request, resource);
  const wasReady = request.state === STATE.free && fleet.policy(resource.type).setup !== undefined;
  return writeResource(tx, resource, {
    // Only an empty node can be tainted, so a pin whose name is lost is made without a taint.
    holder: { ...holder, pin: holder.pin && (pin ?? { ...holder.pin, exclusive: false }) },
    failure: undefined,
    ...(wasReady && !resource.setUp && { setUp: true, setUpUnrecorded: true }),
  });
}

export function canMakeAgain(fleet: Fleet, type: string): boolean {
  return fleet.dynamicTypes.get(type) !== undefined && fleet.resources.size < LIMITS.resources;
}

/** It may take its type over the maximum, which then retires an idle one. */
function makeAgain(tx: Transaction, name: string, type: string): Resource {
  const { initialState = STATE.free, labels = {} } =
    tx.fleet.dynamicTypes.get(type)?.lifeCycle ?? {};
  return addResource(tx, { name, type, state: initialState, origin: "dynamic", labels });
}

function checkItem(
  fleet: Fleet,
  recovery: Recovery,
  { name, type }: Item,
  token: number,
): Refused | undefined {
  const refused = (why: string): Refused =>
    refuse("RECLAIM_REFUSED", `"${name}" ${why}: acquire a new lease`, { resource: name });
  const resource = fleet.resources.get(name);
  if (!resource) {
    // A node that joined after the backup is there once capacity has listed it.
    if (fleet.nodeTypes.get(type)) return recovering(recovery);
    return canMakeAgain(fleet, type) ? undefined : refused("is not in the restored fleet");
  }
  // A mere heartbeat does not stand in its way: it may be from a holder who never heard of its end.
  const superseded = (fleet.reclaims.get(name)?.provenToken ?? 0) > token;
  return superseded ? refused("has been reclaimed under a later grant") : undefined;
}

/** A resource that was built after the backup keeps as many of its parts as can be had. */
function reclaimParts(tx: Transaction, recovery: Recovery, item: Item, lease: HeldLease): void {
  const { fleet } = tx;
  const { token } = lease;
  const parts = item.parts?.filter((part) => !checkItem(fleet, recovery, part, token)) ?? [];
  if (parts.length === 0 || fleet.needsOf(item.name)?.phase === "held") return;
  releaseNeeds(tx, item.name);
  const clauses = parts.map(({ name, type }) => ({ name, type, count: 1 }));
  const request = { ...newRequest(tx, partsRequest(item.name, clauses)), caller: PADDOCK.caller };
  const resources = parts.map((part) => setAside(tx, request, part));
  grant(tx, request, resources, { reclaimed: true });
  for (const part of parts) prove(tx, recovery, part, lease);
}
