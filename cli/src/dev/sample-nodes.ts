import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, isKubeError } from "@paddock/kube";

const NODE = { apiVersion: "v1", kind: "Node" };
const POOL_LABEL = "karpenter.sh/nodepool";
const ZONES = ["a", "b", "c"];

const POOLS = [
  {
    name: "cpu",
    nodesPerZone: 2,
    instanceType: "standard-16",
    capacity: { cpu: "16", memory: "64Gi" },
    taints: [],
  },
  {
    name: "gpu",
    nodesPerZone: 1,
    instanceType: "gpu-8",
    capacity: { cpu: "96", memory: "768Gi", "nvidia.com/gpu": "8" },
    taints: [{ key: "nvidia.com/gpu", value: "present", effect: "NoSchedule" }],
  },
];

/**
 * Creates the sample fleet's nodes, once in a cluster's life: one that the user deletes stays
 * deleted. Resolves to whether the CPU pool, where ordinary pods run, still has a node.
 */
export async function provideSampleNodes(
  kubeconfig: string,
  clusterDir: string,
  signal: AbortSignal,
): Promise<boolean> {
  const client = await connect({ kubeconfig });
  const create = async (node: object): Promise<void> => {
    try {
      await client.create(NODE, node, { signal });
    } catch (error) {
      // From a start that was cut short.
      if (!isKubeError(error, "AlreadyExists")) throw error;
    }
  };
  try {
    const marker = join(clusterDir, "sample-created");
    if (!existsSync(marker)) {
      await Promise.all(sampleNodes().map(create));
      writeFileSync(marker, "", { mode: 0o600 });
    }
    const selection = { labelSelector: `${POOL_LABEL}=cpu`, metadataOnly: true };
    return (await client.list(NODE, { ...selection, signal })).items.length > 0;
  } finally {
    client.close();
  }
}

function sampleNodes(): object[] {
  return POOLS.flatMap(({ name, nodesPerZone, instanceType, capacity, taints }) =>
    ZONES.flatMap((zone) => {
      const labels = {
        [POOL_LABEL]: name,
        "node.kubernetes.io/instance-type": instanceType,
        "topology.kubernetes.io/region": "sandbox",
        "topology.kubernetes.io/zone": `sandbox-${zone}`,
      };
      return Array.from({ length: nodesPerZone }, (_, at) => ({
        ...NODE,
        metadata: { name: `${name}-${zone}${at + 1}`, labels },
        spec: { taints },
        status: { capacity },
      }));
    }),
  );
}
