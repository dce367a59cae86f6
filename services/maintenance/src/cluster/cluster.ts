import type { NodePatch } from "../domain/draft.ts";
import type { NodeView } from "../domain/node.ts";
import type { DrainPod } from "../domain/pods.ts";

/** Why the API server would not evict a pod. */
export interface EvictionRefusal {
  /** A PodDisruptionBudget said no, or several did not agree on who should. */
  readonly byBudget: boolean;
  readonly message: string;
}

/** A Kubernetes event about a node, or about a pod on it. */
export interface NodeEvent {
  readonly node: Pick<NodeView, "name" | "uid">;
  readonly pod?: DrainPod | undefined;
  readonly reason: string;
  readonly action: string;
  readonly note: string;
}

export interface EvictOptions {
  readonly dryRun?: boolean;
  readonly gracePeriodMs?: number | undefined;
}

/** What the reconciler does to the cluster. Reads go to the API server, and not to a cache. */
export interface Cluster {
  /** False while the watch on Nodes is broken, and the fleet index may be behind. */
  readonly following: boolean;
  /** The Node's resourceVersion, or undefined if it does not exist. */
  versionOf(node: string, signal: AbortSignal): Promise<string | undefined>;
  /** Undefined if the Node has changed or gone. Otherwise the fleet index has the result too. */
  patchNode(node: NodeView, patch: NodePatch, signal: AbortSignal): Promise<NodeView | undefined>;
  /** Those that a drain has to see off, by namespace and name. */
  podsOn(node: string, signal: AbortSignal): Promise<DrainPod[]>;
  /** A pod that is gone already counts as evicted. */
  evict(pod: DrainPod, options: EvictOptions, signal: AbortSignal): Promise<EvictionRefusal | void>;
  deletePod(pod: DrainPod, gracePeriodMs: number | undefined, signal: AbortSignal): Promise<void>;
  /** The names of the PodDisruptionBudgets that select the pod. */
  budgetsOf(pod: DrainPod, signal: AbortSignal): Promise<string[]>;
  recordEvent(event: NodeEvent, signal: AbortSignal): Promise<void>;
}
