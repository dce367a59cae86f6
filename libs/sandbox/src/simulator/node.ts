import type { V1Node } from "@kubernetes/client-node";
import { conditionOf, type Typed } from "@paddock/kube/objects";
import { wantsReady } from "./annotations.ts";
import { covers, statusOf, withConditions } from "./status.ts";

export type Node = Typed<V1Node>;

export interface NodeWrite {
  readonly subresource?: "status";
  readonly metadata?: object;
  readonly fields: object;
}

const CAPACITY = { cpu: "8", memory: "32Gi", "ephemeral-storage": "100Gi", pods: "110" };
const PRESSURES = ["MemoryPressure", "DiskPressure", "PIDPressure"];
const KUBELET_VERSION = "v1.34.0+simulated";
const LABEL_VALUE = /^.{1,63}$/;

/** The next merge patch that a node needs, if any. What its creator set is kept. */
export function nextNodeWrite(node: Node, nowMs: number): NodeWrite | undefined {
  const { name, labels: given } = node.metadata;
  const labels = {
    ...(LABEL_VALUE.test(name) ? { "kubernetes.io/hostname": name } : {}),
    "kubernetes.io/os": "linux",
    "kubernetes.io/arch": "amd64",
    ...given,
  };
  const status = statusFor(node, nowMs);
  if (!covers(node, { metadata: { labels }, status })) {
    return { subresource: "status", metadata: { labels }, fields: { status } };
  }
  const taints = taintsFor(node);
  return covers(node.spec?.taints, taints) ? undefined : { fields: { spec: { taints } } };
}

function statusFor(node: Node, nowMs: number): object {
  const { allocatable, capacity: given, conditions, nodeInfo } = node.status ?? {};
  const capacity = { ...CAPACITY, ...allocatable, ...given };
  const ready = wantsReady(node.metadata);
  const updates = [
    ...PRESSURES.filter((type) => !conditionOf(node, type)).map((type) => ({
      type,
      status: "False",
    })),
    { type: "Ready", status: statusOf(ready), reason: ready ? "KubeletReady" : "KubeletNotReady" },
  ];
  // No addresses, so that the API server never tries to reach a kubelet.
  return {
    capacity,
    allocatable: { ...capacity, ...allocatable },
    conditions: withConditions(conditions, updates, nowMs),
    nodeInfo: { kubeletVersion: nodeInfo?.kubeletVersion || KUBELET_VERSION },
  };
}

/** The two taints that the node lifecycle controller would keep in step. */
function taintsFor({ metadata, spec }: Node): object[] {
  const effect = "NoSchedule";
  let taints = spec?.taints ?? [];
  for (const [key, wanted] of [
    ["node.kubernetes.io/not-ready", !wantsReady(metadata)],
    ["node.kubernetes.io/unschedulable", spec?.unschedulable === true],
  ] as const) {
    const others = taints.filter((taint) => taint.key !== key || taint.effect !== effect);
    if (!wanted) taints = others;
    else if (others.length === taints.length) taints = [...taints, { key, effect }];
  }
  return taints;
}
