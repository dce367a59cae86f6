import { type ApiClient, inParallel } from "../shared/api-client.ts";

export const STATE_LABEL = "cloud.sap/maintenance-state";
export const DATA_ANNOTATION = "cloud.sap/maintenance-data";
export const VERSION_LABEL = "example.com/os-version";

/** Once one node is newer, one other enters maintenance and stays, and all the rest wait for it. */
export const CONFIG = `intervals: {requeue: 5s}
instances:
  check:
    - {type: clusterSemver, name: outdated, config: {key: ${VERSION_LABEL}}}
    - {type: maxMaintenance, name: room, config: {max: 1}}
    - {type: affinity, name: turn, config: {minOperational: 0}}
profiles:
  - name: os
    operational:
      transitions: [{check: outdated, next: maintenance-required}]
    maintenance-required:
      transitions: [{check: outdated && room && turn, next: in-maintenance}]
    in-maintenance:
      transitions: [{check: "! outdated", next: operational}]
`;

const PODS_PER_NODE = 2;
const IMAGES_PER_NODE = 10;

/** Every tenth node has a pod that `affinity` looks for. Resolves to the nodes' names. */
export async function createFleet(api: ApiClient, size: number): Promise<string[]> {
  const names = Array.from({ length: size }, (_, at) => `node-${at}`);
  await inParallel([...names.entries()], async ([at, name]) => {
    await api.create("/api/v1/nodes", nodeOf(name, at));
    for (let pod = 0; pod < PODS_PER_NODE; pod++) {
      await api.create(
        "/api/v1/namespaces/default/pods",
        podOf(name, pod, pod === 0 && at % 10 === 0),
      );
    }
  });
  return names;
}

export function nodeOf(name: string, at: number): object {
  const labels = {
    "cloud.sap/maintenance-profile": "os",
    [VERSION_LABEL]: "1.0.0",
    "kubernetes.io/hostname": name,
    "topology.kubernetes.io/zone": `zone-${at % 3}`,
  };
  const images = Array.from({ length: IMAGES_PER_NODE }, (_, image) => ({
    names: [`example.com/app-${image}@sha256:${"0".repeat(64)}`, `example.com/app-${image}:1.0`],
    sizeBytes: 100_000_000,
  }));
  return {
    metadata: { name, labels },
    status: { conditions: [{ type: "Ready", status: "True" }], images },
  };
}

function podOf(nodeName: string, index: number, marked: boolean): object {
  const preference = {
    matchExpressions: [{ key: STATE_LABEL, operator: "In", values: ["operational"] }],
  };
  const nodeAffinity = {
    preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference }],
  };
  const containers = [{ name: "main", image: "example.com/app" }];
  return {
    metadata: { name: `${nodeName}-${index}` },
    spec: { nodeName, containers, affinity: marked ? { nodeAffinity } : undefined },
  };
}
