import type { CapacityClient } from "@paddock/client";
import { claimCalls, ClaimKeeper, type Intent, type Outcome } from "@paddock/links";
import type { Runtime } from "@paddock/runtime";
import { CLAIM_OWNERS } from "@paddock/runtime/names";
import type { Term } from "@paddock/store";
import type { Fleet } from "../domain/fleet.ts";
import { barNode } from "../domain/nodes.ts";
import { blockWaiter, notePin } from "../domain/offers.ts";
import type { Resource } from "../domain/resource.ts";
import type { Transaction } from "../domain/transaction.ts";
import type { LeasingStore } from "../store/leasing-store.ts";
import { type DemandClaim, Demands } from "./demands.ts";
import { sparingUnknown } from "./recovery.ts";

interface PinClaim {
  readonly name: string;
  readonly pin: { node: string; nodeUid: string; holder: string; ref: string };
}

type Claim = PinClaim | DemandClaim;

/**
 * Keeps a pin in capacity for each node that is held or offered, and a demand for each pool that
 * has waiters. They go in one call, so a node that was just pinned is never asked for again.
 */
export async function keepPins(
  { log }: Runtime,
  store: LeasingStore,
  capacity: CapacityClient,
  { term, signal }: Term,
  relist: () => void,
): Promise<void> {
  const { fleet } = store;
  /** By node, so that a pin's name is still known once its holder has gone. */
  const pinNames = new Map<string, string>();
  const demands = new Demands(fleet);

  function trackPin(name: string, resource: Resource | undefined): string[] {
    const [before, after] = [pinNames.get(name), resource?.holder?.pin?.name];
    if (after === undefined) pinNames.delete(name);
    else pinNames.set(name, after);
    return before === after ? [] : [before, after].filter((each) => each !== undefined);
  }

  function intentsOf(names: readonly string[]): Intent<Claim>[] {
    const pins = names.flatMap((name) => pinIntent(fleet, name));
    const pinning = pins.some(({ settled }) => !settled);
    // Demand is first, so that the call goes in the trace of whoever the pool is to grow for.
    return [...demands.intents(new Set(names), pinning), ...pins];
  }

  async function record(outcomes: readonly Outcome<Claim>[]): Promise<void> {
    for (const { claim, granted } of outcomes) {
      if ("demand" in claim && granted) demands.noteGranted(claim);
    }
    const pins = outcomes.filter(({ claim }) => "pin" in claim);
    if (pins.length > 0) {
      await store.maintain((tx) => pins.forEach((each) => note(tx, each)), { term });
    }
    // A listing tells the queue what is wrong with the node, or that capacity is down.
    if (outcomes.some(({ granted }) => !granted)) relist();
  }

  const keeper = new ClaimKeeper<Claim>({
    neighbour: "capacity",
    log,
    calls: sparingUnknown(
      claimCalls<Claim>(capacity, CLAIM_OWNERS.leasing),
      store,
      (known, name) => pinned(known, name) !== undefined,
    ),
    intents: {
      names: () =>
        store.read(() => {
          for (const { type } of fleet.nodeTypes.values()) {
            for (const node of fleet.matching({ type, count: 1 })) trackPin(node.name, node);
          }
          return [...demands.names(), ...pinNames.values()];
        }),
      read: (names) => store.read(() => intentsOf(names)),
      record,
    },
  });

  const stirDemand = (): void => demands.names().forEach((name) => keeper.stir(name));
  const subscriptions = [
    store.onChange(fleet.resources, (name, resource) => {
      if (!resource?.node && !pinNames.has(name)) return;
      for (const pin of trackPin(name, resource)) keeper.stir(pin);
      stirDemand();
    }),
    store.onChange(fleet.leases, (_, lease) => {
      // What an ended request asked for is no longer known.
      const matters = lease
        ? lease.clauses.some(({ type = "" }) => fleet.nodeTypes.get(type))
        : demands.names().some((name) => keeper.mayHold(name));
      if (matters) stirDemand();
    }),
    store.onChange(fleet.nodeTypes, stirDemand),
  ];
  try {
    await keeper.run(signal);
  } finally {
    for (const unsubscribe of subscriptions) unsubscribe();
  }
}

function pinned(fleet: Fleet, pinName: string): Resource | undefined {
  const resource = fleet.resources.get(pinName.slice(0, pinName.indexOf("/")));
  return resource?.holder?.pin?.name === pinName ? resource : undefined;
}

function pinIntent(fleet: Fleet, name: string): Intent<Claim>[] {
  const resource = pinned(fleet, name);
  const { holder, node } = resource ?? {};
  if (!resource || !holder?.pin || !node) return [];
  const pin = {
    node: resource.name,
    nodeUid: node.uid,
    holder: holder.pin.exclusive ? holder.leaseId : "",
    ref: `lease/${holder.leaseId}`,
  };
  const trace = fleet.offerOn(resource)?.trace ?? resource.trace;
  return [{ claim: { name, pin }, settled: holder.pin.made === true, trace }];
}

function note(tx: Transaction, { claim, granted, answered, blocker }: Outcome<Claim>): void {
  const resource = pinned(tx.fleet, claim.name);
  if (!resource) return;
  if (granted) return notePin(tx, resource);
  // A lease that is held goes on: only the node's going ends it.
  const waiter = tx.fleet.offerOn(resource);
  if (!waiter || !blocker) return;
  if (answered) barNode(tx, resource.name, blocker);
  else blockWaiter(tx, waiter, blocker);
}
