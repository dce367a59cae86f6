/** Manifests for tests. */
import { Cluster } from "./cluster.ts";
import type { JsonObject, Labels, ResourceList } from "./records.ts";
import { Snapshot, type SnapshotOptions } from "./snapshot.ts";

export const NOW_MS = Date.UTC(2026, 0, 15, 12);
export const MINUTE_MS = 60_000;

export interface NodeOptions {
  readonly pool?: string;
  readonly labels?: Labels;
  readonly annotations?: Labels;
  /** As kubectl writes them: `key=value:Effect`. */
  readonly taints?: readonly string[];
  readonly cordoned?: boolean;
  readonly ready?: boolean;
  /** At `NOW_MS`. The default is a day. */
  readonly ageMs?: number;
}

/** It has 110 pod slots unless `allocatable` says otherwise. */
export function node(name: string, allocatable: ResourceList, options: NodeOptions = {}) {
  const { pool, taints = [], ready = true, ageMs = 24 * 60 * MINUTE_MS } = options;
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: {
      name,
      resourceVersion: "7",
      creationTimestamp: new Date(NOW_MS - ageMs).toISOString(),
      labels: {
        "kubernetes.io/hostname": name,
        ...(pool && { "scaler.titus.netflix.com/resource-pool": pool }),
        ...options.labels,
      },
      annotations: options.annotations,
    },
    spec: {
      unschedulable: options.cordoned,
      taints: taints.map((text) => {
        const [pair = "", effect] = text.split(":");
        const [key, value] = pair.split("=");
        return { key, value, effect };
      }),
    },
    status: {
      allocatable: { pods: "110", ...allocatable },
      conditions: [{ type: "Ready", status: ready ? "True" : "Unknown" }],
    },
  };
}

export interface PodOptions {
  readonly namespace?: string;
  readonly node?: string;
  readonly labels?: Labels;
  readonly annotations?: Labels;
  readonly phase?: string;
  /** `Kind/name`. */
  readonly owner?: string;
  readonly preemptible?: boolean;
  readonly deleting?: boolean;
  /** At `NOW_MS`. The default is an hour. */
  readonly ageMs?: number;
  /** Laid over the spec. */
  readonly spec?: JsonObject;
}

/** Without a node it is pending, and the scheduler has found it unschedulable. */
export function pod(name: string, requests: ResourceList, options: PodOptions = {}) {
  const { namespace = "default", labels, annotations, ageMs = 60 * MINUTE_MS } = options;
  const [kind, ownerName] = options.owner?.split("/") ?? [];
  const bound = options.node !== undefined;
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      name,
      namespace,
      labels,
      annotations,
      creationTimestamp: new Date(NOW_MS - ageMs).toISOString(),
      deletionTimestamp: options.deleting ? new Date(NOW_MS).toISOString() : undefined,
      ownerReferences: kind ? [{ kind, name: ownerName, controller: true }] : undefined,
    },
    spec: {
      nodeName: options.node,
      priorityClassName: options.preemptible ? "best-effort-evictable" : undefined,
      containers: [{ name: "main", resources: { requests } }],
      ...options.spec,
    },
    status: {
      phase: options.phase ?? (bound ? "Running" : "Pending"),
      conditions: bound ? [] : [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }],
    },
  };
}

export function daemonSet(name: string, requests: ResourceList, spec: JsonObject = {}) {
  return {
    apiVersion: "apps/v1",
    kind: "DaemonSet",
    metadata: { name, namespace: "kube-system" },
    spec: {
      template: { spec: { containers: [{ name: "main", resources: { requests } }], ...spec } },
    },
  };
}

export function snapshotOf(
  manifests: readonly unknown[],
  options: Partial<SnapshotOptions> = {},
): Snapshot {
  return new Snapshot(Cluster.of(manifests), { nowMs: NOW_MS, ...options });
}
