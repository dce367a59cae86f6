import { type Change, Informer, type KubeClient } from "@paddock/kube";
import { messageOf, type Runtime } from "@paddock/runtime";
import { FleetIndex } from "../domain/fleet.ts";
import { type NodeObject, type NodeView, viewOf } from "../domain/node.ts";
import { markOf, type PodMark, type PodObject } from "../domain/pods.ts";

export const NODE = { apiVersion: "v1", kind: "Node" };
export const POD = { apiVersion: "v1", kind: "Pod" };

/** A page is held whole while it is parsed, and real Nodes and Pods are 10 KB and more. */
const PAGE_SIZE = 250;

export interface FleetListener {
  nodeChanged(name: string, before: NodeView | undefined, after: NodeView | undefined): void;
  /** A pod has come to the node, finished there, or left it. */
  podsChanged(node: string): void;
}

/** Keeps the fleet index in step with the cluster, and with this process's own writes. */
export class FleetWatcher {
  readonly fleet = new FleetIndex();
  listener: FleetListener | undefined;
  readonly #nodes: Informer<NodeObject, NodeView>;
  readonly #pods: Informer<PodObject, PodMark>;
  /** By node: the versions that our writes have replaced, and that the watch may yet bring. */
  readonly #replaced = new Map<string, string[]>();

  constructor(kube: KubeClient, log: Runtime["log"]) {
    const onError = (error: unknown): void =>
      log.warn(`cannot follow the cluster: ${messageOf(error)}`);
    this.#nodes = new Informer(kube, NODE, {
      trim: viewOf,
      onChange: (change) => this.#onNode(change),
      pageSize: PAGE_SIZE,
      onError,
    });
    this.#pods = new Informer(kube, POD, {
      trim: markOf,
      onChange: (change) => this.#onPod(change),
      pageSize: PAGE_SIZE,
      onError,
    });
  }

  /** Why the index cannot be used yet. */
  get problem(): string | undefined {
    return [this.#nodes, this.#pods].find(({ synced }) => !synced)?.problem;
  }

  get following(): boolean {
    return this.#nodes.problem === undefined;
  }

  async untilSynced(signal: AbortSignal): Promise<void> {
    await Promise.all([this.#nodes.untilSynced(signal), this.#pods.untilSynced(signal)]);
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([this.#nodes.run(signal), this.#pods.run(signal)]);
  }

  /** The write had `before` as its precondition, so no version lies between the two. */
  wrote(before: NodeView, after: NodeView): void {
    const { name, resourceVersion } = before;
    if (this.fleet.get(name)?.resourceVersion !== resourceVersion) return;
    if (after.resourceVersion === resourceVersion) return;
    this.#replaced.set(name, [...(this.#replaced.get(name) ?? []), resourceVersion]);
    this.#apply(name, after);
  }

  #onNode({ type, key, object }: Change<NodeView>): void {
    if (type !== "deleted" && this.#replaced.get(key)?.includes(object.resourceVersion)) return;
    this.#replaced.delete(key);
    this.#apply(key, type === "deleted" ? undefined : object);
  }

  #apply(name: string, after: NodeView | undefined): void {
    const before = this.fleet.get(name);
    if (after) this.fleet.put(after);
    else this.fleet.delete(name);
    if (before?.resourceVersion === after?.resourceVersion) return;
    this.listener?.nodeChanged(name, before, after);
  }

  #onPod(change: Change<PodMark>): void {
    const { type, key, object } = change;
    // A pod is bound once, and never moves.
    if (object.node === "") return;
    if (type === "deleted") this.fleet.deletePod(key, object.node);
    else this.fleet.putPod(key, object);
    const old = change.type === "updated" ? change.old : undefined;
    if (old?.node === object.node && old.finished === object.finished) return;
    this.listener?.podsChanged(object.node);
  }
}
