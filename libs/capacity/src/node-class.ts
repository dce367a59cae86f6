import { amountOf, formatTaint, type Taint } from "@paddock/resources";
import { SURPLUS_TAINT, TITUS } from "./names.ts";
import type { Pool } from "./pool.ts";
import type { NodeRecord } from "./records.ts";

export const NODE_CLASSES = [
  "active",
  "bootstrapping",
  "cordoned",
  "broken",
  "leaving",
  "excluded",
] as const;

/** Only an `active` node's room counts as free. `leaving` is Titus' "on the way out". */
export type NodeClass = (typeof NODE_CLASSES)[number];

export interface NodeState {
  readonly class: NodeClass;
  /** Why, in a few words. Empty for a node that is simply active. */
  readonly reason: string;
}

const ACTIVE: NodeState = { class: "active", reason: "" };

const LEAVING_TAINTS = new Set<string>([
  SURPLUS_TAINT,
  TITUS.scalingDown,
  "ToBeDeletedByClusterAutoscaler",
  "karpenter.sh/disrupted",
  "karpenter.sh/disruption",
]);
const LEAVING_IF_EVICTING = new Set<string>([TITUS.decommissioning, TITUS.evacuate]);
/** A controller takes these off once it has set the node up. */
const START_UP_TAINTS = new Set([
  "node.cloudprovider.kubernetes.io/uninitialized",
  "node.cluster.x-k8s.io/uninitialized",
  "node.kubernetes.io/network-unavailable",
  "karpenter.sh/unregistered",
]);
/** Cluster Autoscaler's prefixes for anyone's own, and the name that Cilium and CSI drivers use. */
const START_UP_PATTERN =
  /^(?:startup|ignore)-taint\.cluster-autoscaler\.kubernetes\.io\/|\/agent-not-ready$/;
const CONDITION_TAINT =
  /^(?:node\.kubernetes\.io\/|node\.titus\.netflix\.com\/|paddock\.dev\/|DeletionCandidateOf)/;
const CORDON_TAINT = "node.kubernetes.io/unschedulable";

/**
 * The first class that applies. Every count and grouping uses this one order. `devices` are those
 * that the node should come to report while it is young, beyond any that the pool's shape declares.
 */
export function classifyNode(
  node: NodeRecord,
  pool: Pool,
  nowMs: number,
  devices: Iterable<string> = [],
): NodeState {
  if (node.labels[TITUS.backend] === "kubelet" && !pool.includeKubeletBackend) {
    return { class: "excluded", reason: `labelled ${TITUS.backend}=kubelet` };
  }
  const leaving = whyLeaving(node);
  if (leaving) return { class: "leaving", reason: leaving };

  const unusable = whyUnusable(node, pool);
  const starting =
    tainted(node, ({ key }) => key === TITUS.uninitialized) ??
    (isYoung(node, pool, nowMs) ? (unusable ?? whyUnfinished(node, pool, devices)) : undefined);
  if (starting) return { class: "bootstrapping", reason: starting };

  // A node that was cordoned for a reboot is expected back, so it is not broken while it is down.
  if (node.unschedulable || node.taints.some(({ key }) => key === CORDON_TAINT)) {
    return { class: "cordoned", reason: unusable ? `cordoned, and ${unusable}` : "cordoned" };
  }
  if (unusable) return { class: "broken", reason: unusable };
  const phasedOut = node.taints.some(({ key }) => key === TITUS.decommissioning);
  return phasedOut ? { class: "active", reason: "phased out" } : ACTIVE;
}

/** Whether a taint tells of one node's condition, and so would not be on a new node of its pool. */
export function isConditionTaint(taint: Taint): boolean {
  return (
    CONDITION_TAINT.test(taint.key) ||
    isStartUpTaint(taint) ||
    [LEAVING_TAINTS, LEAVING_IF_EVICTING].some((keys) => keys.has(taint.key))
  );
}

export function isYoung(node: NodeRecord, pool: Pool, nowMs: number): boolean {
  return nowMs - node.createdAtMs <= pool.bootstrapMs;
}

/** A device appears only once its plugin runs. Titus' network is no device, and is optional. */
export function isDevice(resource: string): boolean {
  return resource.includes("/") && resource !== TITUS.network;
}

function whyLeaving(node: NodeRecord): string | undefined {
  if (node.deleting) return "being deleted";
  if (node.labels[TITUS.removable] !== undefined) return `labelled ${TITUS.removable}`;
  return tainted(
    node,
    ({ key, effect }) =>
      LEAVING_TAINTS.has(key) || (effect === "NoExecute" && LEAVING_IF_EVICTING.has(key)),
  );
}

function whyUnusable(node: NodeRecord, pool: Pool): string | undefined {
  if (!node.ready) return "not ready";
  if (amountOf(node.allocatable, "cpu") === 0n) return "reports no cpu";
  return whyDeviceless(node, pool.shape.resources.keys()) ?? tainted(node, isStartUpTaint);
}

/** What shows that a young node is not set up yet, and would show nothing of an old one. */
function whyUnfinished(
  node: NodeRecord,
  pool: Pool,
  devices: Iterable<string>,
): string | undefined {
  return whyDeviceless(node, devices) ?? tainted(node, (taint) => isPassingEviction(taint, pool));
}

function whyDeviceless(node: NodeRecord, resources: Iterable<string>): string | undefined {
  for (const resource of resources) {
    if (isDevice(resource) && amountOf(node.allocatable, resource) === 0n) {
      return `reports no ${resource}`;
    }
  }
  return undefined;
}

function isStartUpTaint({ key }: Taint): boolean {
  return START_UP_TAINTS.has(key) || START_UP_PATTERN.test(key);
}

/** A taint that the pool's shape declares is there to stay, and says nothing of start-up. */
function isPassingEviction({ key, effect }: Taint, { shape }: Pool): boolean {
  return effect === "NoExecute" && !shape.taints.some((taint) => taint.key === key);
}

function tainted(node: NodeRecord, test: (taint: Taint) => boolean): string | undefined {
  const taint = node.taints.find(test);
  return taint && `tainted ${formatTaint(taint)}`;
}
