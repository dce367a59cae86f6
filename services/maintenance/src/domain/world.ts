import type { Fleet, MaintainedNode } from "./checks/types.ts";
import type { MaintenanceConfig } from "./config.ts";
import type { FleetIndex } from "./fleet.ts";
import type { Ledger } from "./ledger.ts";
import { furthestState, type NodeView } from "./node.ts";

/** What every decision about a node is made against. */
export interface World {
  readonly ledger: Ledger;
  readonly fleet: FleetIndex;
  readonly config: MaintenanceConfig | undefined;
  readonly nowMs: number;
  readonly links?: Links | undefined;
  /** Nodes that are to be counted as though they had their slots. */
  readonly expected?: readonly NodeView[] | undefined;
}

/** Set for each service that this one is linked to. */
export type Links = { readonly [Name in "leasing" | "capacity" | "graph"]?: object | undefined };

/** Keeps what `derive` makes of the slots and the nodes, until either changes. */
export function derived<Key extends object, Value>(
  derive: (world: World, key: Key) => Value,
): (world: World, key: Key) => Value {
  const kept = new WeakMap<Key, { fleet: FleetIndex; version: number; value: Value }>();
  return (world, key) => {
    const { fleet, ledger } = world;
    // Both only rise, so their sum moves whenever one does.
    const version = fleet.version + ledger.slotsVersion;
    const last = kept.get(key);
    if (last?.fleet === fleet && last.version === version) return last.value;
    const value = derive(world, key);
    kept.set(key, { fleet, version, value });
    return value;
  };
}

/** The nodes that say they are in maintenance, and those that have a slot to get there. */
const maintainedNodes = derived(({ fleet }, ledger: Ledger) => {
  const nodes = new Map<string, MaintainedNode>();
  for (const node of fleet.maintained()) nodes.set(node.name, maintainedNode(node));
  for (const { node: name, holders } of ledger.slots.values()) {
    const node = fleet.get(name);
    if (!node || nodes.has(name) || !holders.some(({ counted }) => counted)) continue;
    nodes.set(name, maintainedNode(node));
  }
  return nodes;
});

function maintainedNode({ name, labels, named, profiles, maintained }: NodeView): MaintainedNode {
  const transitionMs = (profile?: string): number | undefined => {
    // The annotation of a node that is only on its way in tells of an earlier time.
    if (!maintained || profiles.size === 0) return undefined;
    if (profile !== undefined) return profiles.get(profile)?.transition.ms;
    return Math.max(...[...profiles.values()].map(({ transition }) => transition.ms));
  };
  return { name, labels, profiles: named, transitionMs };
}

/** The cluster as one node's checks see it. */
export class FleetForChecks implements Fleet {
  readonly #world: World;
  readonly #node: NodeView;

  constructor(world: World, node: NodeView) {
    this.#world = world;
    this.#node = node;
  }

  get size(): number {
    return this.#world.fleet.size;
  }

  labelValues(key: string, profile?: string): ReturnType<Fleet["labelValues"]> {
    const counts = this.#world.fleet.tally(
      `label ${key} ${profile ?? ""}`,
      labelReader(key, profile),
    );
    return { has: (value) => counts.has(value), [Symbol.iterator]: () => counts.keys() };
  }

  /** A slot that the node took on its way in must not keep that same node out. */
  maintained(): Iterable<MaintainedNode> {
    const { name, profiles } = this.#node;
    const nodes = maintainedNodes(this.#world, this.#world.ledger);
    const expected = this.#world.expected?.filter((other) => !nodes.has(other.name)) ?? [];
    const countsAll = !nodes.has(name) || furthestState(profiles.values()) === "in-maintenance";
    if (countsAll && expected.length === 0) return { [Symbol.iterator]: () => nodes.values() };
    const counted = [...nodes.values()].filter((other) => countsAll || other.name !== name);
    return [...counted, ...expected.map(maintainedNode)];
  }

  countIn(...[profile, state]: Parameters<Fleet["countIn"]>): number {
    return this.#world.fleet.inState(profile, state).size;
  }

  hasMarkedPod(node: string): boolean {
    return this.#world.fleet.hasMarkedPod(node);
  }

  waitingWithoutMarkedPod(profile: string): string | undefined {
    return this.#world.fleet.waitingWithoutMarkedPod(profile);
  }
}

function labelReader(key: string, profile: string | undefined) {
  return ({ labels, named }: NodeView): string | undefined => {
    if (profile !== undefined && !named.includes(profile)) return undefined;
    return Object.hasOwn(labels, key) ? labels[key] : undefined;
  };
}
