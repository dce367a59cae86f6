// A model of the reconciler's `Cluster`, for transcripts. cluster.integration.test.ts holds the real
// one to the same behaviour.
import { setImmediate } from "node:timers/promises";
import { isRecord } from "@paddock/kube/objects";
import type { Clock } from "@paddock/runtime";
import type { Cluster, EvictOptions, NodeEvent } from "../cluster/cluster.ts";
import type { FleetListener } from "../cluster/watcher.ts";
import type { NodePatch } from "../domain/draft.ts";
import { FleetIndex } from "../domain/fleet.ts";
import { type NodeObject, type NodeView, viewOf } from "../domain/node.ts";
import { type DrainPod, drainPodOf, markOf, type PodObject } from "../domain/pods.ts";

export interface PodOptions {
  readonly labels?: Record<string, string>;
  /** The PodDisruptionBudgets that select it. Each allows nothing until it is lifted. */
  readonly budgets?: readonly string[];
  /** How long it takes to terminate, against 30 s of grace. */
  readonly lingersMs?: number;
  readonly owner?: { readonly kind: string; readonly name: string };
  readonly spec?: PodObject["spec"];
}

const GRACE_MS = 30_000;

export class SimulatedCluster implements Cluster {
  fleet = new FleetIndex();
  listener: FleetListener | undefined;
  readonly events: NodeEvent[] = [];
  readonly liftedBudgets = new Set<string>();
  patches = 0;
  following = true;
  /** Runs once a patch has been sent, and before it arrives. */
  inTransit: ((node: string, patch: NodePatch) => Promise<void> | void) | undefined;
  /** Hears of every version of every node. */
  afterChange: (() => void) | undefined;
  readonly #nodes = new Map<string, NodeObject>();
  readonly #pods = new Map<string, { object: PodObject; options: PodOptions }>();
  readonly #clock: Clock;
  readonly #tell: (line: string) => void;
  #version = 0;

  constructor(clock: Clock, tell: (line: string) => void) {
    this.#clock = clock;
    this.#tell = tell;
  }

  /** Starts a new process's index. */
  relist(): void {
    this.fleet = new FleetIndex();
    for (const node of this.#nodes.values()) this.fleet.put(viewOf(node));
    for (const [name, { object }] of this.#pods) this.fleet.putPod(name, markOf(object));
  }

  /** Creates the node if need be. */
  edit(name: string, patch: object): NodeView {
    const edited = merged(this.#nodes.get(name) ?? {}, patch);
    const metadata = { name, uid: name, resourceVersion: `${++this.#version}` };
    const object = merged(edited, { metadata }) as NodeObject;
    this.#nodes.set(name, object);
    const [before, after] = [this.fleet.get(name), viewOf(object)];
    this.fleet.put(after);
    this.listener?.nodeChanged(name, before, after);
    this.afterChange?.();
    return after;
  }

  deleteNode(name: string): void {
    const before = this.fleet.get(name);
    this.#nodes.delete(name);
    this.fleet.delete(name);
    this.listener?.nodeChanged(name, before, undefined);
  }

  addPod(name: string, nodeName: string, options: PodOptions = {}): void {
    const { labels = {}, owner, spec } = options;
    const ownerReferences = owner ? [{ apiVersion: "apps/v1", uid: "owner", ...owner }] : [];
    const metadata = { name, namespace: "app", uid: name, labels, ownerReferences };
    this.#putPod({ metadata, spec: { ...spec, nodeName } }, options);
  }

  finishPod(name: string): void {
    const pod = this.#pods.get(name);
    if (pod) this.#putPod({ ...pod.object, status: { phase: "Succeeded" } }, pod.options);
  }

  removePod(name: string): void {
    const node = this.#pods.get(name)?.object.spec?.nodeName;
    if (node === undefined) return;
    this.#pods.delete(name);
    this.fleet.deletePod(name, node);
    this.listener?.podsChanged(node);
  }

  async versionOf(node: string) {
    return this.#nodes.get(node)?.metadata.resourceVersion;
  }

  async patchNode({ name, unschedulable }: NodeView, patch: NodePatch) {
    await this.inTransit?.(name, patch);
    await setImmediate();
    if (this.#nodes.get(name)?.metadata.resourceVersion !== patch.metadata.resourceVersion) {
      if (patch.spec?.unschedulable) this.#tell(`${name}: a late cordon is refused`);
      return undefined;
    }
    this.patches++;
    if (patch.spec) this.#tell(`${name}: ${unschedulable ? "uncordoned" : "cordoned"}`);
    return this.edit(name, patch);
  }

  async podsOn(node: string) {
    const objects = [...this.#pods.values()].map(({ object }) => object);
    return objects.flatMap((pod) => (pod.spec?.nodeName === node && drainPodOf(pod)) || []);
  }

  async evict(pod: DrainPod, { dryRun }: EvictOptions) {
    const budgets = await this.budgetsOf(pod);
    if (budgets.length > 1 || budgets.some((name) => !this.liftedBudgets.has(name))) {
      return { byBudget: true, message: "it would violate a disruption budget" };
    }
    if (!dryRun) this.#terminate(pod, "evicted");
    return undefined;
  }

  async deletePod(pod: DrainPod, gracePeriodMs: number | undefined) {
    this.#terminate(pod, gracePeriodMs === 0 ? "deleted with no grace" : "deleted");
    if (gracePeriodMs === 0) this.removePod(pod.name);
  }

  async budgetsOf({ name }: DrainPod) {
    return [...(this.#pods.get(name)?.options.budgets ?? [])];
  }

  async recordEvent(event: NodeEvent) {
    this.events.push(event);
  }

  #terminate({ name }: DrainPod, how: string): void {
    const pod = this.#pods.get(name);
    if (!pod) return;
    const { object, options } = pod;
    this.#tell(`${object.spec?.nodeName}: pod ${name} ${how}`);
    if (!options.lingersMs) return this.removePod(name);
    const deletionTimestamp = new Date(this.#clock.now() + GRACE_MS).toISOString();
    this.#putPod({ ...object, metadata: { deletionTimestamp, ...object.metadata } }, options);
    this.#clock.after(options.lingersMs, () => this.removePod(name));
  }

  #putPod(object: PodObject, options: PodOptions): void {
    const mark = markOf(object);
    this.#pods.set(object.metadata.name, { object, options });
    this.fleet.putPod(object.metadata.name, mark);
    this.listener?.podsChanged(mark.node);
  }
}

/** Applies a JSON merge patch. */
function merged(target: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch;
  const result = isRecord(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else if (value !== undefined) result[key] = merged(result[key], value);
  }
  return result;
}
