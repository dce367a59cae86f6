import { SortedList } from "@paddock/store/memory";
import { compareText } from "./amounts.ts";
import { BoundPods } from "./placement/bound-pods.ts";
import { isFinished } from "./pod-class.ts";
import { readObject } from "./read/object.ts";
import type {
  ClusterNode,
  ClusterRecord,
  DaemonSetRecord,
  Labels,
  Malformed,
  NodeRecord,
  ObjectKind,
  PodRecord,
} from "./records.ts";

interface Load {
  readonly pods: Set<PodRecord>;
  readonly used: Map<string, bigint>;
  readonly usedByPreemptibles: Map<string, bigint>;
}

/**
 * Nodes, pods and DaemonSets, with a running total for each node. Objects may come in any order,
 * and no change has to visit the others.
 */
export class Cluster {
  /** @internal For placement. Not part of the supported interface. */
  readonly bound = new BoundPods();
  readonly #nodes = new Map<string, ClusterNode>();
  readonly #pods = new Map<string, PodRecord>();
  readonly #nodeNames = new SortedList(compareText);
  readonly #podKeys = new SortedList(compareText);
  readonly #queued = new Set<PodRecord>();
  readonly #namespaces = new Map<string, Labels>();
  readonly #daemonSets = new Map<string, DaemonSetRecord>();
  readonly #malformed = new Map<string, Malformed>();
  /** By node name, whether or not that node is known yet. */
  readonly #loads = new Map<string, Load>();
  #revision = 0;

  /** A cluster of Kubernetes objects. Kinds that capacity does not depend on are skipped. */
  static of(manifests: Iterable<unknown>): Cluster {
    const cluster = new Cluster();
    for (const manifest of manifests) cluster.apply(manifest);
    return cluster;
  }

  /** Grows with every change, so an answer can be kept while it stands still. */
  get revision(): number {
    return this.#revision;
  }

  /** By name. */
  get nodes(): ReadonlyMap<string, ClusterNode> {
    return this.#nodes;
  }

  /** By `namespace/name`, finished ones included. */
  get pods(): ReadonlyMap<string, PodRecord> {
    return this.#pods;
  }

  /** In order of name, from the first if `name` is undefined. Do not change it meanwhile. */
  nodesAfter(name?: string): Iterable<ClusterNode> {
    return valuesAt(this.#nodeNames.after(name), this.#nodes);
  }

  /** The same for pods, by `namespace/name`. */
  podsAfter(key?: string): Iterable<PodRecord> {
    return valuesAt(this.#podKeys.after(key), this.#pods);
  }

  /** The unfinished pods that have no node and are not being deleted. */
  get queued(): ReadonlySet<PodRecord> {
    return this.#queued;
  }

  /** Each namespace's labels, by name. Empty unless Namespace objects were put. */
  get namespaces(): ReadonlyMap<string, Labels> {
    return this.#namespaces;
  }

  /** By `namespace/name`. */
  get daemonSets(): ReadonlyMap<string, DaemonSetRecord> {
    return this.#daemonSets;
  }

  get malformed(): Malformed[] {
    return [...this.#malformed.values()];
  }

  /** Reads a Kubernetes object and puts it. Undefined if it is of another kind. */
  apply(manifest: unknown): ClusterRecord | undefined {
    const record = readObject(manifest);
    if (record) this.put(record);
    return record;
  }

  /** Adds a record, or replaces its namesake. A malformed one takes its namesake out of the count. */
  put(record: ClusterRecord): void {
    this.remove(record);
    if (record.kind === "Node") this.#addNode(record);
    else if (record.kind === "Pod") this.#addPod(record);
    else if (record.kind === "DaemonSet") this.#daemonSets.set(record.key, record);
    else if (record.kind === "Namespace") this.#namespaces.set(record.name, record.labels);
    else this.#malformed.set(`${record.objectKind}/${record.key}`, record);
  }

  /** Removes whatever has the record's kind and name. A node's pods stay until they are removed. */
  remove(record: ClusterRecord): void {
    const kind = record.kind === "Malformed" ? record.objectKind : record.kind;
    this.delete(kind, "key" in record ? record.key : record.name);
  }

  /** `key` is `namespace/name`, or the name alone. */
  delete(kind: ObjectKind, key: string): void {
    this.#revision++;
    if (this.#malformed.size > 0) this.#malformed.delete(`${kind}/${key}`);
    if (kind === "Pod") this.#deletePod(key);
    else if (kind === "DaemonSet") this.#daemonSets.delete(key);
    else if (kind === "Namespace") this.#namespaces.delete(key);
    else this.#deleteNode(key);
  }

  #deleteNode(name: string): void {
    if (!this.#nodes.delete(name)) return;
    this.#nodeNames.delete(name);
    this.#dropUnusedLoad(name);
  }

  #addNode(record: NodeRecord): void {
    const { pods, used, usedByPreemptibles } = this.#loadOf(record.name);
    this.#nodeNames.add(record.name);
    // Spelled out, since adding fields to a spread is slow and gives each object its own shape.
    this.#nodes.set(record.name, {
      kind: "Node",
      name: record.name,
      uid: record.uid,
      resourceVersion: record.resourceVersion,
      createdAtMs: record.createdAtMs,
      deleting: record.deleting,
      labels: record.labels,
      annotations: record.annotations,
      taints: record.taints,
      unschedulable: record.unschedulable,
      ready: record.ready,
      allocatable: record.allocatable,
      pods,
      used,
      usedByPreemptibles,
    });
  }

  #addPod(pod: PodRecord): void {
    this.#pods.set(pod.key, pod);
    this.#podKeys.add(pod.key);
    if (isFinished(pod)) return;
    if (pod.nodeName === "") {
      if (!pod.deleting) this.#queued.add(pod);
      return;
    }
    const load = this.#loadOf(pod.nodeName);
    load.pods.add(pod);
    this.bound.add(pod);
    charge(load, pod, 1n);
  }

  #deletePod(key: string): void {
    const pod = this.#pods.get(key);
    if (!pod) return;
    this.#pods.delete(key);
    this.#podKeys.delete(key);
    this.#queued.delete(pod);
    const load = this.#loads.get(pod.nodeName);
    if (!load?.pods.delete(pod)) return;
    this.bound.delete(pod);
    charge(load, pod, -1n);
    this.#dropUnusedLoad(pod.nodeName);
  }

  #loadOf(nodeName: string): Load {
    let load = this.#loads.get(nodeName);
    if (!load) {
      load = { pods: new Set(), used: new Map(), usedByPreemptibles: new Map() };
      this.#loads.set(nodeName, load);
    }
    return load;
  }

  #dropUnusedLoad(nodeName: string): void {
    const empty = this.#loads.get(nodeName)?.pods.size === 0;
    if (empty && !this.#nodes.has(nodeName)) this.#loads.delete(nodeName);
  }
}

function* valuesAt<Value>(keys: Iterable<string>, all: Map<string, Value>): Generator<Value> {
  for (const key of keys) {
    const value = all.get(key);
    if (value) yield value;
  }
}

function charge(load: Load, { request, preemptible }: PodRecord, sign: bigint): void {
  for (const total of preemptible ? [load.used, load.usedByPreemptibles] : [load.used]) {
    for (const [resource, amount] of request) {
      const sum = (total.get(resource) ?? 0n) + sign * amount;
      if (sum === 0n) total.delete(resource);
      else total.set(resource, sum);
    }
  }
}
