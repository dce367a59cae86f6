import type { CapacityClient, QuotaClient } from "@paddock/client";
import { notLinked } from "@paddock/links";
import { type Runtime, systemClock, Wakeup } from "@paddock/runtime";
import type { Term } from "@paddock/store";
import { needsCharge } from "../domain/lease.ts";
import { blockPool } from "../domain/nodes.ts";
import { blockWaiter } from "../domain/offers.ts";
import type { Transaction } from "../domain/transaction.ts";
import type { LeasingStore } from "../store/leasing-store.ts";
import { keepCharges } from "./charges.ts";
import { NodeMirror } from "./mirror.ts";
import { keepPins } from "./pins.ts";
import { againOnceRecovered } from "./recovery.ts";

/** Undefined where there is no link. */
export interface Neighbours {
  readonly capacity: CapacityClient | undefined;
  readonly quota: QuotaClient | undefined;
}

export function startLinks(runtime: Runtime, store: LeasingStore, neighbours: Neighbours): void {
  const { capacity, quota } = neighbours;
  const keep = (name: string, keeper: (term: Term) => Promise<void>): void =>
    store.lead(name, (term) => againOnceRecovered(store, term, keeper));

  if (quota) keep("charges", (term) => keepCharges(runtime, store, quota, term));
  if (capacity) {
    let mirror: NodeMirror | undefined;
    store.lead("nodes", (term) => (mirror = new NodeMirror(runtime, store, capacity, term)).run());
    keep("pins", (term) => keepPins(runtime, store, capacity, term, () => mirror?.relist()));
  }
  if (!quota || !capacity)
    store.lead("missing links", (term) => reportMissing(store, neighbours, term));
}

/** Whatever needs a link that this process lacks waits, and says so. */
async function reportMissing(
  store: LeasingStore,
  { capacity, quota }: Neighbours,
  { term, signal }: Term,
): Promise<void> {
  const { fleet } = store;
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
      await store.maintain(block, { term });
      await news.wait(signal);
    }
  } finally {
    for (const unsubscribe of subscriptions) unsubscribe();
  }
}
