import type { CapacityClient } from "@paddock/client";
import { claimCalls, ClaimKeeper, type Intent, type Outcome } from "@paddock/links";
import type { Runtime } from "@paddock/runtime";
import type { Term } from "@paddock/store";
import { demandOn } from "../domain/demand.ts";
import type { Fleet } from "../domain/fleet.ts";
import { barNode } from "../domain/nodes.ts";
import { blockWaiter, notePin } from "../domain/offers.ts";
import type { NodeType, Resource } from "../domain/resource.ts";
import type { Transaction } from "../domain/transaction.ts";
import type { FleetStore } from "../store/fleet-store.ts";
import { OWNER } from "./owner.ts";

/** No pin's name starts so, since no node's name holds a colon. */
const DEMAND = "demand:";
/** Renewed by each audit. */
const DEMAND_TTL = { seconds: 60, nanos: 0 };
const RENEW_AFTER_MS = 10_000;

interface Claim {
  readonly name: string;
  readonly pin?: { node: string; nodeUid: string; holder: string; ref: string };
  readonly demand?: { pool: string; count: number; wholeNodes: true; ref: string };
  readonly ttl?: typeof DEMAND_TTL;
}

/**
 * Keeps a pin in capacity for each node that is held or offered, and a demand for each pool that
 * has waiters. They go in one call, so a node that was just pinned is never asked for again.
 */
export async function keepPins(
  { log }: Runtime,
  fleetStore: FleetStore,
  capacity: CapacityClient,
  { term, signal }: Term,
  onRefused: () => void,
): Promise<void> {
  const { store, fleet } = fleetStore;
  /** By node, so that a pin's name is still known once its holder has gone. */
  const pinNames = new Map<string, string>();
  const demanded = new Map<string, { count: number; atMs: number }>();
  const demandNames = (): string[] => Array.from(fleet.nodeTypes.values(), demandName);

  function trackPin(name: string, resource: Resource | undefined): string[] {
    const [before, after] = [pinNames.get(name), resource?.holder?.pin?.name];
    if (after === undefined) pinNames.delete(name);
    else pinNames.set(name, after);
    return before === after ? [] : [before, after].filter((each) => each !== undefined);
  }

  function demandIntent(nodeType: NodeType): Intent<Claim>[] {
    const demand = demandOn(fleet, nodeType);
    if (!demand) return [];
    const { count, leaseId, trace } = demand;
    const name = demandName(nodeType);
    const last = demanded.get(name);
    const settled = last?.count === count && performance.now() - last.atMs < RENEW_AFTER_MS;
    const subject = {
      pool: nodeType.pool,
      count,
      wholeNodes: true,
      ref: `lease/${leaseId}`,
    } as const;
    return [{ claim: { name, demand: subject, ttl: DEMAND_TTL }, settled, trace }];
  }

  async function record(outcomes: readonly Outcome<Claim>[]): Promise<void> {
    for (const { claim, granted } of outcomes) {
      if (claim.demand && granted)
        demanded.set(claim.name, { count: claim.demand.count, atMs: performance.now() });
    }
    const pins = outcomes.filter(({ claim }) => claim.pin);
    if (pins.length === 0) return;
    await fleetStore.maintain((tx) => pins.forEach((each) => note(tx, each)), { term });
    if (pins.some(({ granted, answered }) => answered && !granted)) onRefused();
  }

  const keeper = new ClaimKeeper<Claim>({
    neighbour: "capacity",
    log,
    calls: claimCalls<Claim>(capacity, OWNER),
    intents: {
      names: () =>
        fleetStore.read(() => {
          for (const { type } of fleet.nodeTypes.values()) {
            for (const node of fleet.matching({ type, count: 1 })) trackPin(node.name, node);
          }
          return [...demandNames(), ...pinNames.values()];
        }),
      read: (names) =>
        fleetStore.read(() => [
          // First, so that the call goes in the trace of whoever the pool is to grow for.
          ...[...fleet.nodeTypes.values()]
            .filter((each) => names.includes(demandName(each)))
            .flatMap(demandIntent),
          ...names.flatMap((name) => pinIntent(fleet, name)),
        ]),
      record,
    },
  });

  const stirDemand = (): void => demandNames().forEach((name) => keeper.stir(name));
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
        : demandNames().some((name) => keeper.mayHold(name));
      if (matters) stirDemand();
    }),
    store.onChange(fleet.nodeTypes, (type) => keeper.stir(demandName({ type }))),
  ];
  try {
    await keeper.run(signal);
  } finally {
    for (const unsubscribe of subscriptions) unsubscribe();
  }
}

function demandName({ type }: Pick<NodeType, "type">): string {
  return DEMAND + type;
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
