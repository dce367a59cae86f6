// The parts of the sample that need the sandbox's own cluster: configs, bundles and teams.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { QuotaClient } from "@paddock/client";
import { sampleFile } from "./sample.ts";

const CAPACITY = `# Pools for \`paddock capacity\`. The cpu pool needs no entry: its nodes' labels name it.
pools:
  # Grows for pending pods, lease waiters and drains, and shrinks again once nodes sit idle.
  - name: gpu
    shape:
      resources: { cpu: 96, memory: 768Gi, nvidia.com/gpu: 8, pods: 110 }
      labels: { karpenter.sh/nodepool: gpu, gpu: a100, zone: east }
      taints: [{ key: nvidia.com/gpu, value: present, effect: NoSchedule }]
    rules: { minSize: 3, maxSize: 6 }
    target: { apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, namespace: default, name: gpu }
    coolDown: 15s
`;

const MAINTENANCE = `# A maintenance-controller config. Requests need none, but its budgets bind them too.
intervals: { requeue: 30s }

paddock:
  budgets:
    - { name: one-per-zone, groupBy: topology.kubernetes.io/zone, maxUnavailable: 1 }

# To see a node go through this profile:
#   kubectl label node cpu-a1 cloud.sap/maintenance-profile=reboot reboot=needed
#   kubectl label node cpu-a1 reboot-
instances:
  check:
    - { type: hasLabel, name: needed, config: { key: reboot, value: needed } }
  trigger:
    - { type: eviction, name: drain, config: { action: drain } }
    - { type: eviction, name: uncordon, config: { action: uncordon } }
profiles:
  - name: reboot
    operational:
      transitions: [{ check: needed, next: maintenance-required }]
    maintenance-required:
      transitions:
        - { check: needed, next: in-maintenance }
        - { check: "! needed", next: operational }
    in-maintenance:
      enter: drain
      transitions: [{ check: "! needed", trigger: uncordon, next: operational }]
`;

const GPU_NODES = "leases.paddock.dev/gpu-node";
export const SAMPLE_ROOT = "org";
const TEAMS = { "team-a": { [GPU_NODES]: "2" }, "team-b": { [GPU_NODES]: "4" } };

export function sampleConfigs(dataDir: string): {
  capacityConfig: string;
  maintenanceConfig: string;
} {
  return {
    capacityConfig: sampleFile(dataDir, "capacity.yaml", CAPACITY),
    maintenanceConfig: sampleFile(dataDir, "maintenance.yaml", MAINTENANCE),
  };
}

/** Two teams under one root, made once in a cluster's life, so that the user's changes stay. */
export async function provideSampleTeams(
  quota: QuotaClient,
  clusterDir: string,
  signal: AbortSignal,
): Promise<void> {
  const marker = join(clusterDir, "teams-created");
  if (existsSync(marker)) return;
  const limit = (namespace: string, hard: Record<string, string>) =>
    quota.setQuota({ namespace, name: "quota", hard }, { signal });
  const addTeam = async ([name, hard]: [string, Record<string, string>]): Promise<void> => {
    await quota.createNamespace({ name, parent: SAMPLE_ROOT }, { signal });
    await limit(name, hard);
  };
  await limit(SAMPLE_ROOT, { pods: "50", [GPU_NODES]: "6" });
  await Promise.all(Object.entries(TEAMS).map(addTeam));
  writeFileSync(marker, "", { mode: 0o600 });
}
