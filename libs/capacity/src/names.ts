/** The labels, taints and resources that the model understands. */

export const DEFAULT_POOL = "default";
export const POD_SLOTS = "pods";
export const GPU = "nvidia.com/gpu";
export const INSTANCE_TYPE_LABEL = "node.kubernetes.io/instance-type";
/** Marks a node that its pool is about to remove. */
export const SURPLUS_TAINT = "paddock.dev/surplus";

export const TITUS = {
  pool: "scaler.titus.netflix.com/resource-pool",
  capacityGroup: "titus.netflix.com/capacity-group",
  preemptibleClass: "best-effort-evictable",
  network: "titus/network",
  backend: "node.titus.netflix.com/backend",
  removable: "node.titus.netflix.com/removable",
  uninitialized: "node.titus.netflix.com/uninitialized",
  decommissioning: "node.titus.netflix.com/decommissioning",
  scalingDown: "node.titus.netflix.com/scaling-down",
  evacuate: "taint.titus.netflix.com/evacuate",
} as const;

/** The labels that name a node's pool. The first that a node has decides. */
export const POOL_LABELS: readonly string[] = [
  TITUS.pool,
  "cloud.google.com/gke-nodepool",
  "eks.amazonaws.com/nodegroup",
  "alpha.eksctl.io/nodegroup-name",
  "kubernetes.azure.com/agentpool",
  "agentpool",
  "karpenter.sh/nodepool",
  "karpenter.sh/provisioner-name",
];
