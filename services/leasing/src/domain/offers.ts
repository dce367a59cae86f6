// A node is granted only once capacity has pinned it, and no call is made under the store's lock.
// So a waiter whose turn has come first gets an offer: its resources are set aside until then.
import type { Blocker } from "@paddock/runtime/cause";
import { withdrawOffer } from "./ending.ts";
import { grant, holderOf } from "./granting.ts";
import type { LiveLease, WaitingLease } from "./lease.ts";
import type { Resource } from "./resource.ts";
import { writeResource } from "./stocking.ts";
import type { Transaction } from "./transaction.ts";

/** Grants a waiter its share or, if that holds a node, offers it. */
export function award(
  tx: Transaction,
  waiter: WaitingLease,
  idle: readonly Resource[],
  options?: Parameters<typeof grant>[3],
): LiveLease {
  if (!idle.some(({ node }) => node)) return grant(tx, waiter, idle, options);
  for (const resource of idle) {
    const holder = holderOf(tx.fleet, waiter, resource);
    writeResource(tx, resource, { holder, updatedAtMs: resource.updatedAtMs });
  }
  const offered = { ...waiter, offer: { resources: idle.map(({ name }) => name) } };
  tx.fleet.leases.put(offered);
  return offered;
}

/** Grants an offer whose nodes are all pinned. Otherwise returns the waiter as it is. */
export function takeOffer(tx: Transaction, waiter: WaitingLease): LiveLease {
  if (!waiter.offer?.pinned) return waiter;
  const resources = waiter.offer.resources.map((name) => tx.fleet.resource(name));
  return grant(tx, waiter, resources, { cause: waiter });
}

export function withdrawOfferOn(tx: Transaction, name: string): void {
  const waiter = tx.fleet.offerOn(tx.fleet.resource(name));
  if (waiter) withdrawOffer(tx, waiter);
}

/** Capacity has pinned the node for its holder. */
export function notePin(tx: Transaction, resource: Resource): void {
  const { holder, updatedAtMs } = resource;
  if (!holder?.pin || holder.pin.made) return;
  const pin = { ...holder.pin, made: true } as const;
  writeResource(tx, resource, { holder: { ...holder, pin }, updatedAtMs });

  const waiter = tx.fleet.offerOn(resource);
  const offer = waiter?.offer;
  const isDue = (name: string): boolean => {
    const wanted = tx.fleet.resource(name).holder?.pin;
    return wanted !== undefined && !wanted.made;
  };
  if (!waiter || !offer || offer.resources.some(isDue)) return;
  const pinned = { ...waiter, blocker: undefined, offer: { ...offer, pinned: true } } as const;
  tx.fleet.leases.put(pinned);
  // One that is away takes it when it next asks.
  if (waiter.presence.kind === "attached") takeOffer(tx, pinned);
}

/** Records what a neighbour said about a waiter's charge or pins. */
export function blockWaiter(tx: Transaction, waiter: WaitingLease, blocker: Blocker): void {
  const { reason, message, ref } = waiter.blocker ?? {};
  if (reason === blocker.reason && message === blocker.message && ref === blocker.ref) return;
  tx.fleet.leases.put({ ...waiter, blocker });
}
