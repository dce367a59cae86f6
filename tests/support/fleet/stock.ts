// What tests put into a fleet, and read back from its cluster.
import type { ScalingRules } from "@paddock/api/capacity";
import { refOf } from "@paddock/kube";
import { listAt, textAt } from "@paddock/kube/json";
import { eventually } from "@paddock/testing";
import { expect } from "vitest";
import type { Fleet } from "./index.ts";
import { PATIENT } from "./service.ts";

const NODE = { apiVersion: "v1", kind: "Node" };
const MACHINES = { apiVersion: "cluster.x-k8s.io/v1beta2", kind: "MachineDeployment" };
export const POOL_LABEL = "karpenter.sh/nodepool";

/**
 * A pool of 8-CPU nodes in the simulated cloud, with no cool-down. It keeps its size unless `rules`
 * say otherwise. Resolves with its nodes' names once capacity has them as active.
 */
export async function addPool(
  fleet: Fleet,
  name: string,
  size: number,
  rules: Partial<ScalingRules> = {},
): Promise<string[]> {
  const { capacity } = fleet.paddock;
  const labels = { [POOL_LABEL]: name };
  const target = { ...MACHINES, namespace: "default", name };
  const spec = { replicas: size, template: { spec: { node: { metadata: { labels } } } } };
  await fleet.kube.create(target, { ...MACHINES, metadata: { name }, spec });
  const pool = {
    name,
    shape: { resources: { cpu: "8", memory: "32Gi" }, labels },
    rules: { minSize: size, maxSize: size, ...rules },
    target,
    coolDown: {},
  };
  await capacity.createPool({ pool });
  await eventually(async () => {
    const { nodes } = await capacity.listNodes({ pool: name, pageSize: 1000 });
    expect(nodes.filter(({ nodeClass }) => nodeClass === "NODE_CLASS_ACTIVE")).toHaveLength(size);
  }, PATIENT);
  return nodesOf(fleet, name);
}

/** A namespace. With `hard`, it has a quota named `budget`, which is in force when this resolves. */
export async function addTeam(
  { kube, paddock: { quota } }: Fleet,
  name: string,
  { parent, hard }: { parent?: string; hard?: Record<string, string> },
): Promise<void> {
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name } };
  await (parent
    ? quota.createNamespace({ name, parent })
    : kube.create(refOf(namespace), namespace));
  await eventually(async () => {
    if (hard) await quota.setQuota({ namespace: name, name: "budget", hard });
    const usage = await quota.getUsage({ namespace: name });
    if (hard ?? parent) expect(usage.namespace?.state).toBe("NAMESPACE_STATE_LIMITED");
  }, PATIENT);
}

export async function nodesOf({ kube }: Fleet, pool: string): Promise<string[]> {
  const { items } = await kube.list(NODE, { labelSelector: `${POOL_LABEL}=${pool}` });
  return items.map(({ metadata }) => metadata.name);
}

/** Each as `KEY=VALUE`. */
export async function taintsOn({ kube }: Fleet, name: string): Promise<string[]> {
  const taints = listAt(await kube.get({ ...NODE, name }), "spec", "taints");
  return taints.map((taint) => `${textAt(taint, "key")}=${textAt(taint, "value")}`);
}
