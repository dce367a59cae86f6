import type { CapacityClient, QuotaClient } from "@paddock/client";
import { notLinked } from "@paddock/links";
import { type Runtime, systemClock, Wakeup } from "@paddock/runtime";
import type { Term } from "@paddock/store";
import { needsCharge } from "../domain/lease.ts";
import { blockPool } from "../domain/nodes.ts";
import { blockWaiter } from "../domain/offers.ts";
import type { Transaction } from "../domain/transaction.ts";
import type { FleetStore } from "../store/fleet-store.ts";
import { keepCharges } from "./charges.ts";
import { NodeMirror } from "./mirror.ts";
import { keepPins } from "./pins.ts";
import { againOnceRecovered } from "./recovery.ts";

/** Undefined where there is no link. */
export interface Neighbours {
  readonly capacity: CapacityClient | undefined;
  readonly quota: QuotaClient | undefined;
}

export function startLinks(runtime: Runtime, fleetStore: FleetStore, neighbours: Neighbours): void {
  const { capacity, quota } = neighbours;
  const lead = (name: string, loop: (term: Term) => Promise<void>): void =>
    runtime.run(name, (stop) => fleetStore.store.whileLeading(stop, loop));
  const keep = (name: string, keeper: (term: Term) => Promise<void>): void =>
    lead(name, (term) => againOnceRecovered(fleetStore, term, keeper));

  if (quota) keep("charges", (term) => keepCharges(runtime, fleetStore, quota, term));
  if (capacity) {
    let mirror: NodeMirror | undefined;
    lead("nodes", (term) => (mirror = new NodeMirror(runtime, fleetStore, capacity, term)).run());
    keep("pins", (term) => keepPins(runtime, fleetStore, capacity, term, () => mirror?.relist()));
  }
  if (!quota || !capacity)
    lead("missing links", (term) => reportMissing(fleetStore, neighbours, term));
}

/** Whatever needs a link that this process lacks waits, and says so. */
async function reportMissing(
  fleetStore: FleetStore,
  { capacity, quota }: Neighbours,
  { term, signal }: Term,
): Promise<void> {
  const { store, fleet } = fleetStore;
  const block = (tx: Transaction): void => {
    for (const { type } of capacity ? [] : fleet.nodeTypes.values()) {
      blockPool(tx, type, notLinked("capacity"));
    }
    for (const lease of fleet.leases.values()) {
      if (lease.phase !== "waiting") continue;
      if (!quota && needsCharge(lease)) blockWaiter(tx, lease, notLinked("quota"));
      if (!capacity && lease.offer) blockWaiter(tx, lease, notLinked("capacity"));
    }
  };
  const news = new Wakeup(systemClock);
  const subscriptions = [
    store.onChange(fleet.nodeTypes, news.ring),
    store.onChange(fleet.leases, (_, lease) => {
      if (lease?.phase !== "waiting" || lease.blocker) return;
      if ((!quota && needsCharge(lease)) || (!capacity && lease.offer)) news.ring();
    }),
  ];
  try {
    while (!signal.aborted) {
      await fleetStore.maintain(block, { term });
      await news.wait(signal);
    }
  } finally {
    for (const unsubscribe of subscriptions) unsubscribe();
  }
}
