import { quoted } from "@paddock/resources";
import { compareText } from "./amounts.ts";
import type { Cluster } from "./cluster.ts";
import { definePool } from "./define-pool.ts";
import { CapacityError } from "./errors.ts";
import { poolNameOf } from "./membership.ts";
import { DEFAULT_POOL } from "./names.ts";
import { classifyNode, type NodeClass, type NodeState } from "./node-class.ts";
import { PoolSnapshot } from "./pool-snapshot.ts";
import type { CapacityGroup, MachineType, Pool } from "./pool.ts";
import type { ClusterNode, NodeRecord } from "./records.ts";

export interface SnapshotOptions {
  /** Ages are measured from this. */
  readonly nowMs: number;
  /** Where the selectors of two overlap, the first has the node. */
  readonly pools?: readonly Pool[];
  readonly machineTypes?: readonly MachineType[];
  readonly groups?: readonly CapacityGroup[];
  /** How long a queued pod is young. The default is 0. */
  readonly podYoungMs?: number;
}

const UNDEFINED_POOL = definePool({ name: DEFAULT_POOL, version: "" });
const MOST_NAMED = 20;

/**
 * A cluster's nodes, sorted into pools and classes at one moment. It copies no pod, so it is cheap:
 * take a new one after the cluster changes.
 */
export class Snapshot {
  readonly cluster: Cluster;
  readonly nowMs: number;
  readonly podYoungMs: number;
  readonly machineTypes: ReadonlyMap<string, MachineType>;
  readonly groups: readonly CapacityGroup[];
  /** Those that are defined and those that have a node, by name. */
  readonly pools: readonly PoolSnapshot[];
  readonly #definitions: readonly Pool[];
  readonly #byName = new Map<string, PoolSnapshot>();

  constructor(cluster: Cluster, options: SnapshotOptions) {
    const { nowMs, pools = [], machineTypes = [], groups = [], podYoungMs = 0 } = options;
    this.cluster = cluster;
    this.nowMs = nowMs;
    this.podYoungMs = podYoungMs;
    this.machineTypes = new Map(machineTypes.map((machine) => [machine.name, machine]));
    this.groups = groups;
    this.#definitions = pools;

    const members = new Map<string, ClusterNode[]>();
    for (const { name } of pools) {
      if (members.has(name))
        throw new CapacityError("INVALID_POOL", `two pools are named ${quoted(name)}`);
      members.set(name, []);
    }
    for (const node of cluster.nodes.values()) {
      const name = poolNameOf(node.labels, pools);
      const nodes = members.get(name);
      if (nodes) nodes.push(node);
      else members.set(name, [node]);
    }
    for (const [name, nodes] of [...members].sort(([a], [b]) => compareText(a, b))) {
      const defined = pools.find((pool) => pool.name === name);
      const pool = defined ?? { ...UNDEFINED_POOL, name };
      this.#byName.set(name, new PoolSnapshot(this, pool, defined !== undefined, nodes));
    }
    this.pools = [...this.#byName.values()];
  }

  findPool(name: string): PoolSnapshot | undefined {
    return this.#byName.get(name);
  }

  /** Throws `POOL_NOT_FOUND`, naming the pools that there are. */
  pool(name: string): PoolSnapshot {
    const pool = this.#byName.get(name);
    if (pool) return pool;
    const names = [...this.#byName.keys()];
    const listed = names.slice(0, MOST_NAMED).join(", ") + (names.length > MOST_NAMED ? ", …" : "");
    const others = names.length > 0 ? `the pools are ${listed}` : "there are no pools";
    throw new CapacityError("POOL_NOT_FOUND", `no pool is named ${quoted(name)}: ${others}`);
  }

  /** Throws `NODE_NOT_FOUND`. */
  node(name: string): ClusterNode {
    const node = this.cluster.nodes.get(name);
    if (node) return node;
    throw new CapacityError("NODE_NOT_FOUND", `no node is named ${quoted(name)}`);
  }

  poolOf(node: NodeRecord): PoolSnapshot {
    return this.pool(poolNameOf(node.labels, this.#definitions));
  }

  /** The node's class, and why. */
  stateOf(node: NodeRecord): NodeState {
    const pool = this.findPool(poolNameOf(node.labels, this.#definitions));
    return pool?.stateOf(node) ?? classifyNode(node, UNDEFINED_POOL, this.nowMs);
  }

  classOf(node: NodeRecord): NodeClass {
    return this.stateOf(node).class;
  }
}
