import {
  type CapacityGroup,
  type Cluster,
  type MachineType,
  type NodeRecord,
  type Pool,
  sizePools,
  type Sizing,
  Snapshot,
} from "@paddock/capacity-model";
import { shapesPerNode } from "@paddock/capacity-model/internal";
import { Catalog, type Definitions, type PoolEntry, type Defined } from "./catalog.ts";
import { sizingOptions } from "./needs.ts";
import type { Registry } from "./registry.ts";
import type { PoolState } from "./rows.ts";
import { kindOf, targetKey } from "./targets.ts";

export interface Staleness {
  readonly message: string;
  readonly sinceMs: number;
}

/** What a replica knows beyond the store. */
export interface Surroundings {
  readonly cluster: Cluster;
  readonly config: Definitions;
  readonly titus: Definitions;
  readonly staleness: Staleness | undefined;
  /** How long after a resize has failed the next is tried. */
  readonly retryMs: number;
  /** The latest time at which the node may have run a workload. */
  busyAtMs(node: string): number;
  etagOf(object: NodeRecord | MachineType | CapacityGroup): string;
}

/** The cluster, the definitions and the store at one moment. Use it before anything else runs. */
export class Picture {
  readonly registry: Registry;
  readonly surroundings: Surroundings;
  readonly nowMs: number;
  readonly catalog: Catalog;
  readonly snapshot: Snapshot;
  /** Of every pool in the snapshot, defined or not. */
  readonly entries = new Map<string, PoolEntry>();
  #sizing: Sizing | undefined;

  constructor(registry: Registry, surroundings: Surroundings, nowMs: number) {
    this.registry = registry;
    this.surroundings = surroundings;
    this.nowMs = nowMs;
    this.catalog = new Catalog(surroundings.config, registry, surroundings.titus);

    // How many shapes a replica is depends on the nodes. Nearly always it is one.
    const first = this.#take(() => 1);
    const worth = (name: string): number => {
      const pool = first.pool(name);
      const { target } = pool.pool;
      return target && kindOf(target) !== "titus" ? shapesPerNode(pool) : 1;
    };
    const asAssumed = [...this.catalog.pools.keys()].every((name) => worth(name) === 1);
    this.snapshot = asAssumed ? first : this.#take(worth);
    for (const { name, pool, defined } of this.snapshot.pools) {
      if (defined) continue;
      this.entries.set(name, {
        pool,
        origin: "nodes",
        version: "",
        units: undefined,
        shapesPerUnit: 1,
      });
    }
  }

  get sizing(): Sizing {
    return (this.#sizing ??= sizePools(this.snapshot, sizingOptions(this)));
  }

  #take(shapesPerUnit: (pool: string) => number): Snapshot {
    const { pools, machineTypes, groups } = this.catalog;
    const sized = Array.from(pools, ([name, defined]) => {
      const entry = entryOf(defined, this.registry.poolStates.get(name), shapesPerUnit(name));
      this.entries.set(name, entry);
      return entry.pool;
    });
    return new Snapshot(this.surroundings.cluster, {
      nowMs: this.nowMs,
      pools: sized,
      machineTypes: Array.from(machineTypes.values(), ({ definition }) => definition),
      groups: [...groups.values()].flat().map(({ definition }) => definition),
    });
  }
}

function entryOf(
  { definition, origin }: Defined<Pool>,
  state: PoolState | undefined,
  shapesPerUnit: number,
): PoolEntry {
  const recorded = targetKey(state?.target) === targetKey(definition.target) ? state : undefined;
  const units = recorded?.size ?? definition.size;
  const size = units === undefined ? undefined : units * shapesPerUnit;
  const requestedAtMs =
    Math.max(recorded?.resizedAtMs ?? 0, definition.requestedAtMs ?? 0) || undefined;
  const { version } = definition;
  const pool = { ...definition, size, requestedAtMs, version: `${version}.${size ?? "none"}` };
  return { pool, origin, version, units, shapesPerUnit };
}
