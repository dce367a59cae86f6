import { amountOf, type Vector } from "@paddock/resources";
import { compareText } from "../amounts.ts";
import { isNodeAgent } from "../pod-class.ts";
import type { ClusterNode, NodeRecord, PodRecord, PodTemplate } from "../records.ts";

/** What the scheduler sees of a node, which need not exist yet. */
export type Machine = Pick<
  NodeRecord,
  "name" | "labels" | "taints" | "unschedulable" | "allocatable"
>;

export interface Copies {
  readonly pod: PodTemplate;
  readonly count: number;
}

const NONE: readonly never[] = [];

/** Whether the node runs nothing but DaemonSets' pods and static pods. */
export function isIdle(node: ClusterNode): boolean {
  for (const pod of node.pods) if (!isNodeAgent(pod)) return false;
  return true;
}

/** A node on which pods can be tried. Nothing done to it reaches the cluster. */
export class Site {
  readonly machine: Machine;
  readonly pool: string;
  /** Undefined for a node that is only planned. */
  readonly node: ClusterNode | undefined;
  /** The DaemonSets' pods that it will run and does not yet. */
  readonly agents: readonly PodTemplate[];
  readonly placed: Copies[] = [];
  /** Only the resources that have been asked about. */
  readonly #free = new Map<string, bigint>();
  #evicted: Set<PodRecord> | undefined;

  constructor(
    machine: Machine,
    pool: string,
    node?: ClusterNode,
    agents: readonly PodTemplate[] = NONE,
  ) {
    this.machine = machine;
    this.pool = pool;
    this.node = node;
    this.agents = agents;
    for (const agent of agents) this.#take(agent.request, 1n);
  }

  /** Negative where the node is overcommitted. */
  freeOf(resource: string): bigint {
    let free = this.#free.get(resource);
    if (free !== undefined) return free;
    free = amountOf(this.machine.allocatable, resource) - (this.node?.used.get(resource) ?? 0n);
    this.#free.set(resource, free);
    return free;
  }

  hasRoomFor(request: Vector): boolean {
    for (const [name, milli] of request) if (milli > this.freeOf(name)) return false;
    return true;
  }

  roomFor(request: Vector): number {
    return copiesOf(request, (name) => this.freeOf(name));
  }

  /** Whether it has anything but its real pods. */
  get given(): boolean {
    return this.agents.length + this.placed.length > 0;
  }

  /** Whether it runs only node agents, and has been given nothing. */
  get empty(): boolean {
    return this.placed.length === 0 && (!this.node || isIdle(this.node));
  }

  /** Whether one of the node's real pods is still there. */
  holds(pod: PodRecord): boolean {
    return !this.#evicted?.has(pod);
  }

  evict(goes: (pod: PodRecord) => boolean): void {
    for (const pod of this.node?.pods ?? []) {
      if (!goes(pod) || !this.holds(pod)) continue;
      (this.#evicted ??= new Set()).add(pod);
      this.#take(pod.request, -1n);
    }
  }

  evictPreemptibles(): void {
    if (this.node?.usedByPreemptibles.size) this.evict((pod) => pod.preemptible);
  }

  put(pod: PodTemplate, count: number): void {
    this.placed.push({ pod, count });
    this.#take(pod.request, BigInt(count));
  }

  #take(request: Vector, times: bigint): void {
    for (const [name, milli] of request) {
      this.#free.set(name, this.freeOf(name) - milli * times);
    }
  }
}

export function byName(a: Site, b: Site): number {
  return compareText(a.machine.name, b.machine.name);
}

/** How many times `request`, which must ask for something, goes into `free`. */
export function copiesWithin(request: Vector, free: Vector): number {
  return copiesOf(request, (name) => amountOf(free, name));
}

function copiesOf(request: Vector, freeOf: (resource: string) => bigint): number {
  let least: bigint | undefined;
  for (const [name, milli] of request) {
    if (milli === 0n) continue;
    const room = freeOf(name);
    if (room < milli) return 0;
    const copies = room / milli;
    if (least === undefined || copies < least) least = copies;
  }
  return Number(least ?? 0n);
}
