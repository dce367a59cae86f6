import { amountOf, UNIT, type Vector, withoutZeros } from "@paddock/resources";
import { POD_SLOTS, POOL_LABELS, TITUS, DEFAULT_POOL, INSTANCE_TYPE_LABEL } from "../names.ts";
import { vectorKey } from "../placement/group.ts";
import { barrier, rulesOf } from "../placement/rules.ts";
import { type Machine, Site } from "../placement/site.ts";
import { isNodeAgent } from "../pod-class.ts";
import type { PoolSnapshot } from "../pool-snapshot.ts";
import type { ClusterNode, Labels, PodRecord, PodTemplate } from "../records.ts";

const HOSTNAME_LABEL = "kubernetes.io/hostname";
const ZONE_LABEL = "topology.kubernetes.io/zone";
const KUBELET_POD_SLOTS = 110n * UNIT;
/** A kubelet keeps some of its machine back, so a node a little short of a shape still counts. */
const SHAPE_TOLERANCE = 0.25;

/** Where a new node could come up. */
export interface Zone {
  /** An undefined value differs from node to node. */
  readonly labels: ReadonlyMap<string, string | undefined>;
  nodes: number;
}

/** What a pool's next node will be like. */
export class Blueprint {
  readonly allocatable: Vector;
  readonly shapesPerNode: number;
  readonly #pool: PoolSnapshot;
  /** An active node of the commonest size. */
  readonly #sample: ClusterNode | undefined;

  constructor(pool: PoolSnapshot) {
    this.#pool = pool;
    this.#sample = commonestOf(pool.nodesIn("active"));
    const shape = pool.shape.resources;
    const [type, real] = [pool.machineTypes[0]?.resources, this.#sample?.allocatable];
    const shapes = this.shapesIn(type ?? real ?? shape);
    const allocatable = new Map([[POD_SLOTS, KUBELET_POD_SLOTS], ...withoutZeros(real ?? shape)]);
    for (const [name, milli] of shape) {
      const whole = milli * BigInt(Math.max(shapes, 1));
      // A node that is smaller than promised must not be bought again and again for the same pod.
      const seen = shapes > 0 ? (real?.get(name) ?? whole) : whole;
      allocatable.set(name, seen < whole ? seen : whole);
    }
    if (type && shapes > 0) {
      for (const [name, milli] of withoutZeros(type)) allocatable.set(name, milli);
    }
    this.allocatable = allocatable;
    this.shapesPerNode = Math.max(shapes, 1);
  }

  /** How many of the pool's shapes a node is. Unless the pool declares a shape, each is one. */
  shapesIn(capacity: Vector): number {
    let least = Infinity;
    for (const [name, milli] of this.#pool.pool.shape.resources) {
      if (name === POD_SLOTS || (name === TITUS.network && !capacity.has(name))) continue;
      least = Math.min(least, Number(amountOf(capacity, name)) / Number(milli));
    }
    return least === Infinity ? 1 : Math.floor(least + SHAPE_TOLERANCE);
  }

  /** One for each zone that the pool's nodes are in. */
  zones(): Zone[] {
    const pool = this.#pool;
    const active = pool.nodesIn("active");
    const zones = new Map<string | undefined, Zone & { labels: Map<string, string | undefined> }>();
    for (const { labels } of active.length > 0 ? active : pool.nodes) {
      const zone = zones.get(labels[ZONE_LABEL]) ?? {
        labels: new Map(Object.entries(labels)),
        nodes: 0,
      };
      zones.set(labels[ZONE_LABEL], zone);
      zone.nodes++;
      for (const [key, value] of zone.labels) {
        if (!Object.hasOwn(labels, key)) zone.labels.delete(key);
        else if (labels[key] !== value) zone.labels.set(key, undefined);
      }
    }
    return zones.size > 0 ? [...zones.values()] : [{ labels: presumedLabels(pool), nodes: 0 }];
  }

  /** `name` must be one that no node can have. */
  draft(name: string, zone: Zone): Site {
    const { shape } = this.#pool;
    const inferred = Array.from(zone.labels, ([key, value]) => [key, value ?? name] as const);
    const labels: Labels = {
      ...Object.fromEntries(inferred),
      ...shape.labels,
      [HOSTNAME_LABEL]: name,
    };
    const { allocatable } = this;
    const machine = { name, labels, taints: shape.taints, unschedulable: false, allocatable };
    return new Site(machine, this.#pool.name, undefined, this.#agentsOf(machine));
  }

  /** A booting node as it will be once it is up. */
  booted(node: ClusterNode): Site {
    const pool = this.#pool;
    const machine = {
      name: node.name,
      labels: { ...pool.shape.labels, ...node.labels },
      taints: pool.shape.taints,
      unschedulable: false,
      allocatable: new Map([...this.allocatable, ...withoutZeros(node.allocatable)]),
    };
    const running = new Set([...node.pods].filter(isNodeAgent).map(agentIdOf));
    return new Site(machine, pool.name, node, this.#agentsOf(machine, running));
  }

  #agentsOf(machine: Machine, running?: ReadonlySet<string>): PodTemplate[] {
    const { daemonSets } = this.#pool.snapshot.cluster;
    const declared = [...daemonSets.values()].filter(
      (set) =>
        !running?.has(set.key) &&
        (set.constraints.nodeName ?? machine.name) === machine.name &&
        !barrier(rulesOf(set), machine),
    );
    // Static pods have no DaemonSet, and a dump of nodes and pods holds none.
    const seen = [...(this.#sample?.pods ?? [])].filter((pod) => {
      if (!isNodeAgent(pod) || pod.deleting) return false;
      return !daemonSets.has(agentIdOf(pod)) && !running?.has(agentIdOf(pod));
    });
    return [...declared, ...seen];
  }
}

/** The same on every node. A static pod's name ends with its node's. */
function agentIdOf({ namespace, name, nodeName, owner }: PodRecord): string {
  if (owner?.kind === "DaemonSet") return `${namespace}/${owner.name}`;
  return `${namespace}/static/${name.replace(`-${nodeName}`, "")}`;
}

/** With no node to go by. The pool's name could be under any platform's label. */
function presumedLabels({ name, pool, machineTypes }: PoolSnapshot): Map<string, string> {
  const labels = new Map([["kubernetes.io/os", "linux"]]);
  if (!pool.selector && name !== DEFAULT_POOL) for (const key of POOL_LABELS) labels.set(key, name);
  if (machineTypes[0]) labels.set(INSTANCE_TYPE_LABEL, machineTypes[0].name);
  return labels;
}

function commonestOf(nodes: readonly ClusterNode[]): ClusterNode | undefined {
  const sizes = new Map<string, { first: ClusterNode; count: number }>();
  let best: { first: ClusterNode; count: number } | undefined;
  for (const node of nodes) {
    const key = vectorKey(node.allocatable);
    const size = sizes.get(key) ?? { first: node, count: 0 };
    sizes.set(key, size);
    if (++size.count > (best?.count ?? 0)) best = size;
  }
  return best?.first;
}

/** How many shapes a new node of the pool is, for a target that counts nodes. */
export function shapesPerNode(pool: PoolSnapshot): number {
  return new Blueprint(pool).shapesPerNode;
}
