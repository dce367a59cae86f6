import {
  amountOf,
  EMPTY_VECTOR,
  scaleVector,
  subtractToZero,
  sumVectors,
  type Vector,
  withoutZeros,
} from "@paddock/resources";
import { type Allocatable, allocatableCapacity, type AllocatableOptions } from "./allocatable.ts";
import { addTo, compareText, shapesToCover } from "./amounts.ts";
import { expectedDevices } from "./expected-devices.ts";
import { GPU, INSTANCE_TYPE_LABEL } from "./names.ts";
import { classifyNode, type NodeClass, type NodeState } from "./node-class.ts";
import { classifyPod, isFinished, type PodClass } from "./pod-class.ts";
import type { CapacityGroup, MachineType, Pool, Shape } from "./pool.ts";
import type { ClusterNode, NodeRecord, PodRecord } from "./records.ts";
import { chargeReservations, type Reservations } from "./reservations.ts";
import { expectedShape } from "./shape.ts";
import type { Snapshot } from "./snapshot.ts";

export interface Totals {
  readonly count: number;
  readonly allocatable: Vector;
  readonly used: Vector;
  /** Summed node by node, so an overcommitted node takes nothing from the others. */
  readonly free: Vector;
}

/** The part of a pool's size that its nodes do not give. */
export interface Gap {
  readonly capacity: Vector;
  /** How many shapes would cover it. */
  readonly shapes: number;
}

export interface NodesByLifecycle {
  readonly comingUp: readonly ClusterNode[];
  readonly schedulable: readonly ClusterNode[];
  /** Cordoned or broken. */
  readonly unavailable: readonly ClusterNode[];
  readonly comingDown: readonly ClusterNode[];
}

/** Every unfinished pod of the cluster, from one pool's side. */
export interface PodGroups {
  /** By the name of each of the pool's nodes. */
  readonly onNodes: ReadonlyMap<string, readonly PodRecord[]>;
  /** Bound to a node that is not the pool's. */
  readonly elsewhere: readonly PodRecord[];
  readonly unbound: readonly PodRecord[];
}

/** One pool of a snapshot. Nodes are in order of name. */
export class PoolSnapshot {
  readonly snapshot: Snapshot;
  readonly pool: Pool;
  /** False for a pool that only its nodes' labels make. */
  readonly defined: boolean;
  /** All but the excluded ones. */
  readonly nodes: readonly ClusterNode[];
  readonly #classes: Record<NodeClass, ClusterNode[]> = {
    active: [],
    bootstrapping: [],
    cordoned: [],
    broken: [],
    leaving: [],
    excluded: [],
  };
  readonly #devicesOf: (node: NodeRecord) => readonly string[];
  #shape: Shape | undefined;

  constructor(snapshot: Snapshot, pool: Pool, defined: boolean, members: readonly ClusterNode[]) {
    this.snapshot = snapshot;
    this.pool = pool;
    this.defined = defined;
    const sorted = members.toSorted((a, b) => compareText(a.name, b.name));
    this.#devicesOf = expectedDevices(snapshot, pool, sorted);
    const nodes: ClusterNode[] = [];
    for (const node of sorted) {
      const state = this.stateOf(node);
      this.#classes[state.class].push(node);
      if (state.class !== "excluded") nodes.push(node);
    }
    this.nodes = nodes;
  }

  get name(): string {
    return this.pool.name;
  }

  /** What a new node would be: as declared, else its machine type, else its commonest node. */
  get shape(): Shape {
    const { active } = this.#classes;
    return (this.#shape ??= expectedShape(
      this.pool,
      this.machineTypes[0],
      active.length > 0 ? active : this.nodes,
    ));
  }

  /** Those of the pool's machine types that the snapshot knows. */
  get machineTypes(): MachineType[] {
    return this.pool.machineTypes.flatMap((name) => this.snapshot.machineTypes.get(name) ?? []);
  }

  get groups(): CapacityGroup[] {
    return this.snapshot.groups.filter(({ pool }) => pool === this.name);
  }

  /** The class of one of its nodes, and why. */
  stateOf(node: NodeRecord): NodeState {
    return classifyNode(node, this.pool, this.snapshot.nowMs, this.#devicesOf(node));
  }

  nodesIn(nodeClass: NodeClass): readonly ClusterNode[] {
    return this.#classes[nodeClass];
  }

  /** Of one class, or of all the pool's nodes. */
  totals(nodeClass?: NodeClass): Totals {
    return totalsOf(nodeClass ? this.#classes[nodeClass] : this.nodes);
  }

  /** What a node will give once it is up: its machine type or the shape fills in what it lacks. */
  #expectedCapacity(node: NodeRecord): Vector {
    const machine = this.snapshot.machineTypes.get(node.labels[INSTANCE_TYPE_LABEL] ?? "");
    return new Map([...(machine ?? this.shape).resources, ...withoutZeros(node.allocatable)]);
  }

  /** What the size asks for beyond the active nodes and those that are booting. */
  get notProvisioned(): Gap {
    const booting = this.#classes.bootstrapping.map((node) => this.#expectedCapacity(node));
    return this.#gapBeyond(booting);
  }

  /** What the size asks for beyond the active nodes alone. */
  get notActive(): Gap {
    return this.#gapBeyond([]);
  }

  /** The queued pods that list this pool, but for those that want a GPU if its shape has none. */
  get queued(): PodRecord[] {
    return [...this.snapshot.cluster.queued].filter((pod) => this.#isListedBy(pod));
  }

  /** Whatever is bound to its nodes is the pool's, labelled or not. */
  podsIn(podClass: PodClass): PodRecord[] {
    if (podClass === "scheduled") return podsOn(this.nodes);
    const { cluster, nowMs, podYoungMs } = this.snapshot;
    const names = new Set(this.nodes.map(({ name }) => name));
    const queued = podClass === "queuedOld" || podClass === "queuedYoung";
    return [...(queued ? cluster.queued : cluster.pods.values())].filter(
      (pod) =>
        classifyPod(pod, nowMs, podYoungMs) === podClass &&
        (pod.nodeName === "" ? this.#isListedBy(pod) : names.has(pod.nodeName)),
    );
  }

  /** Of the active nodes. */
  allocatable(options?: AllocatableOptions): Allocatable {
    return allocatableCapacity(this.#classes.active, options);
  }

  /** Against the pool's size, or with `activeOnly` against its active nodes and their pods. */
  reservations({ activeOnly = false }: { readonly activeOnly?: boolean } = {}): Reservations {
    const nodes = activeOnly ? this.#classes.active : this.nodes;
    const capacity = (activeOnly ? undefined : this.#ordered) ?? capacityOf(nodes);
    return chargeReservations(this.name, capacity, this.groups, podsOn(nodes));
  }

  byLifecycle(): NodesByLifecycle {
    const { bootstrapping, active, cordoned, broken, leaving } = this.#classes;
    const unavailable = [...cordoned, ...broken].sort((a, b) => compareText(a.name, b.name));
    return { comingUp: bootstrapping, schedulable: active, unavailable, comingDown: leaving };
  }

  byNode(): PodGroups {
    const onNodes = new Map(this.nodes.map(({ name, pods }) => [name, [...pods]]));
    const [elsewhere, unbound]: [PodRecord[], PodRecord[]] = [[], []];
    for (const pod of this.snapshot.cluster.pods.values()) {
      if (isFinished(pod) || onNodes.has(pod.nodeName)) continue;
      (pod.nodeName === "" ? unbound : elsewhere).push(pod);
    }
    return { onNodes, elsewhere, unbound };
  }

  get #ordered(): Vector | undefined {
    const { size } = this.pool;
    return size === undefined ? undefined : scaleVector(this.shape.resources, size);
  }

  #gapBeyond(expected: readonly Vector[]): Gap {
    const ordered = this.#ordered;
    if (!ordered) return { capacity: EMPTY_VECTOR, shapes: 0 };
    const present = sumVectors([capacityOf(this.#classes.active), ...expected]);
    const capacity = withoutZeros(subtractToZero(ordered, present));
    return { capacity, shapes: shapesToCover(capacity, this.shape.resources) };
  }

  #isListedBy({ pools, request }: PodRecord): boolean {
    return pools.includes(this.name) && (!request.has(GPU) || this.shape.resources.has(GPU));
  }
}

function podsOn(nodes: readonly ClusterNode[]): PodRecord[] {
  return nodes.flatMap(({ pods }) => [...pods]);
}

function capacityOf(nodes: readonly ClusterNode[]): Vector {
  return sumVectors(nodes.map(({ allocatable }) => allocatable));
}

function totalsOf(nodes: readonly ClusterNode[]): Totals {
  const used = new Map<string, bigint>();
  const free = new Map<string, bigint>();
  for (const node of nodes) {
    addTo(used, node.used);
    for (const [resource, total] of node.allocatable) {
      const left = total - amountOf(node.used, resource);
      free.set(resource, amountOf(free, resource) + (left > 0n ? left : 0n));
    }
  }
  return { count: nodes.length, allocatable: capacityOf(nodes), used, free };
}
