import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { isKubeError, type KubeClient, microTime, nameKey, type ObjectMeta } from "@paddock/kube";
import { labelSelectorOf, matchesSelector } from "@paddock/resources";
import type { NodePatch } from "../domain/draft.ts";
import { FIELD_MANAGER } from "../domain/keys.ts";
import { type NodeObject, type NodeView, viewOf } from "../domain/node.ts";
import { type DrainPod, drainPodOf, type PodObject } from "../domain/pods.ts";
import type { Cluster, EvictionRefusal, EvictOptions, NodeEvent } from "./cluster.ts";
import { type FleetWatcher, NODE, POD } from "./watcher.ts";

const PDB = { apiVersion: "policy/v1", kind: "PodDisruptionBudget" };
const EVENT = { apiVersion: "events.k8s.io/v1", kind: "Event" };
/** Longer than an admission webhook may take. */
const TIMEOUT_MS = 35_000;
/** The API server takes 1,024 bytes, and a character can be four. */
const LONGEST_NOTE_BYTES = 1020;
const LONGEST_NAME = 200;

interface Pdb {
  readonly metadata: ObjectMeta;
  readonly spec?: { readonly selector?: unknown };
}

export class KubeCluster implements Cluster {
  readonly #kube: KubeClient;
  readonly #watcher: FleetWatcher;

  constructor(kube: KubeClient, watcher: FleetWatcher) {
    this.#kube = kube;
    this.#watcher = watcher;
  }

  get following(): boolean {
    return this.#watcher.following;
  }

  async versionOf(name: string, signal: AbortSignal): Promise<string | undefined> {
    const node = await this.#kube.find({ name, ...NODE }, { metadataOnly: true, signal });
    return node?.metadata.resourceVersion;
  }

  async patchNode(node: NodeView, patch: NodePatch, signal: AbortSignal) {
    try {
      const ref = { name: node.name, ...NODE };
      const options = { signal, timeoutMs: TIMEOUT_MS, fieldManager: FIELD_MANAGER };
      const written = viewOf(await this.#kube.patch<NodeObject>(ref, patch, options));
      this.#watcher.wrote(node, written);
      return written;
    } catch (error) {
      if (isSuperseded(error)) return undefined;
      throw error;
    }
  }

  async podsOn(node: string, signal: AbortSignal): Promise<DrainPod[]> {
    const { items } = await this.#kube.list(POD, {
      fieldSelector: `spec.nodeName=${node}`,
      trim: (pod: PodObject) => drainPodOf(pod),
      timeoutMs: TIMEOUT_MS,
      signal,
    });
    return items
      .filter((pod) => pod !== undefined)
      .toSorted((a, b) => (nameKey(a) < nameKey(b) ? -1 : 1));
  }

  async evict(
    { namespace, name, uid }: DrainPod,
    { dryRun, gracePeriodMs }: EvictOptions,
    signal: AbortSignal,
  ): Promise<EvictionRefusal | void> {
    const eviction = {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { namespace, name },
      // A StatefulSet's next pod has the same name, and may be on another node.
      deleteOptions: { preconditions: { uid }, gracePeriodSeconds: secondsOf(gracePeriodMs) },
    };
    const options = { subresource: "eviction", dryRun, timeoutMs: TIMEOUT_MS, signal };
    try {
      await this.#kube.create({ namespace, name, ...POD }, eviction, options);
    } catch (error) {
      if (!isKubeError(error)) throw error;
      const byBudget =
        error.causes.some(({ reason }) => reason === "DisruptionBudget") ||
        /disruption ?budget/i.test(error.message);
      if (byBudget || !isSuperseded(error)) return { byBudget, message: error.message };
    }
  }

  async deletePod(pod: DrainPod, gracePeriodMs: number | undefined, signal: AbortSignal) {
    const { namespace, name, uid } = pod;
    const gracePeriodSeconds = secondsOf(gracePeriodMs);
    try {
      const options = { uid, gracePeriodSeconds, timeoutMs: TIMEOUT_MS, signal };
      await this.#kube.delete({ namespace, name, ...POD }, options);
    } catch (error) {
      if (!isSuperseded(error)) throw error;
    }
  }

  async budgetsOf({ namespace, labels }: DrainPod, signal: AbortSignal): Promise<string[]> {
    const { items } = await this.#kube.list<Pdb>(PDB, { namespace, timeoutMs: TIMEOUT_MS, signal });
    const selecting = items.filter(({ spec }) => {
      const selector = labelSelectorOf(spec?.selector, "spec.selector");
      return selector && matchesSelector(selector, labels);
    });
    return selecting.map(({ metadata }) => metadata.name).toSorted();
  }

  async recordEvent({ node, pod, reason, action, note }: NodeEvent, signal: AbortSignal) {
    const ofNode = { name: node.name, uid: node.uid, ...NODE };
    const ofPod = pod && { namespace: pod.namespace, name: pod.name, uid: pod.uid, ...POD };
    const namespace = pod?.namespace ?? "default";
    const stem = (pod ?? node).name.slice(0, LONGEST_NAME).replace(/[.-]+$/, "");
    const event = {
      metadata: { namespace, name: `${stem}.${randomBytes(8).toString("hex")}` },
      eventTime: microTime(this.#kube.clock.now()),
      reportingController: "maintenance",
      reportingInstance: `maintenance-${hostname()}`,
      type: "Normal",
      reason,
      action,
      note: Buffer.from(note).toString("utf8", 0, LONGEST_NOTE_BYTES),
      regarding: ofPod ?? ofNode,
      related: ofPod && ofNode,
      ...EVENT,
    };
    await this.#kube.create({ namespace, ...EVENT }, event, { timeoutMs: TIMEOUT_MS, signal });
  }
}

/** The object is gone, or no longer meets the precondition. */
function isSuperseded(error: unknown): boolean {
  return isKubeError(error, "Conflict") || isKubeError(error, "NotFound");
}

function secondsOf(ms: number | undefined): number | undefined {
  return ms === undefined ? undefined : Math.ceil(ms / 1000);
}
