import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, isKubeError, type KubeObject, refOf } from "@paddock/kube";
import { SAMPLE_ROOT } from "./sample-fleet.ts";

const NODE = { apiVersion: "v1", kind: "Node" };
const CLUSTER_API = "cluster.x-k8s.io/v1beta2";
const RBAC = "rbac.authorization.k8s.io/v1";
const POOL_LABEL = "karpenter.sh/nodepool";
const ZONES = ["a", "b", "c"];

/**
 * Creates the sample fleet's objects, once in a cluster's life: a node that the user deletes stays
 * deleted. Resolves to whether the CPU pool, where ordinary pods run, still has a node.
 */
export async function provideSampleObjects(
  kubeconfig: string,
  clusterDir: string,
  signal: AbortSignal,
): Promise<boolean> {
  const client = await connect({ kubeconfig });
  const create = async (object: KubeObject): Promise<void> => {
    try {
      await client.create(refOf(object), object, { signal });
    } catch (error) {
      // From a start that was cut short.
      if (!isKubeError(error, "AlreadyExists")) throw error;
    }
  };
  try {
    const marker = join(clusterDir, "sample-created");
    if (!existsSync(marker)) {
      const root = { apiVersion: "v1", kind: "Namespace", metadata: { name: SAMPLE_ROOT } };
      await Promise.all([root, ...cpuNodes(), ...gpuMachines(), ...stepAccount()].map(create));
      // After its machines, or it would order three more.
      await create(gpuDeployment());
      writeFileSync(marker, "", { mode: 0o600 });
    }
    const selection = { labelSelector: `${POOL_LABEL}=cpu`, metadataOnly: true };
    return (await client.list(NODE, { ...selection, signal })).items.length > 0;
  } finally {
    client.close();
  }
}

function labelsOf(pool: string, instanceType: string, zone: string): Record<string, string> {
  return {
    [POOL_LABEL]: pool,
    "node.kubernetes.io/instance-type": instanceType,
    "topology.kubernetes.io/region": "sandbox",
    "topology.kubernetes.io/zone": `sandbox-${zone}`,
  };
}

function cpuNodes(): KubeObject[] {
  return ZONES.flatMap((zone) =>
    [1, 2].map((number) => ({
      ...NODE,
      metadata: { name: `cpu-${zone}${number}`, labels: labelsOf("cpu", "standard-16", zone) },
      status: { capacity: { cpu: "16", memory: "64Gi" } },
    })),
  );
}

function gpuNode(zone: string): object {
  const model = zone === "c" ? { gpu: "h100", zone: "west" } : { gpu: "a100", zone: "east" };
  return {
    metadata: { labels: { ...labelsOf("gpu", "gpu-8", zone), ...model } },
    spec: { taints: [{ key: "nvidia.com/gpu", value: "present", effect: "NoSchedule" }] },
    status: { capacity: { cpu: "96", memory: "768Gi", "nvidia.com/gpu": "8" } },
  };
}

/** Made here, for the sake of their names and zones. */
function gpuMachines(): KubeObject[] {
  return ZONES.map((zone) => ({
    apiVersion: CLUSTER_API,
    kind: "Machine",
    metadata: {
      namespace: "default",
      name: `gpu-${zone}1`,
      labels: { "cluster.x-k8s.io/deployment-name": "gpu" },
      finalizers: ["machine.cluster.x-k8s.io"],
    },
    spec: { node: gpuNode(zone) },
  }));
}

function gpuDeployment(): KubeObject {
  const template = {
    metadata: { annotations: { "paddock.dev/boot-time": "3s" } },
    spec: { node: gpuNode("a") },
  };
  return {
    apiVersion: CLUSTER_API,
    kind: "MachineDeployment",
    metadata: { namespace: "default", name: "gpu" },
    spec: { replicas: ZONES.length, template },
  };
}

/** What the set-up of a `scratch-namespace` runs as. */
function stepAccount(): KubeObject[] {
  const name = "lease-steps";
  const account = { kind: "ServiceAccount", namespace: "default", name };
  const rules = [{ apiGroups: [""], resources: ["namespaces", "configmaps"], verbs: ["*"] }];
  return [
    { apiVersion: "v1", kind: account.kind, metadata: { namespace: account.namespace, name } },
    { apiVersion: RBAC, kind: "ClusterRole", metadata: { name }, rules },
    {
      apiVersion: RBAC,
      kind: "ClusterRoleBinding",
      metadata: { name },
      roleRef: { kind: "ClusterRole", name },
      subjects: [account],
    },
  ];
}
