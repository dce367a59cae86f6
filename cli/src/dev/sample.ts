import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "./data-dir.ts";

const NAMED_GPUS = `  - type: gpu-node
    names: [gpu-a100-1, gpu-a100-2]
    paddock:
      labels: { gpu: a100, zone: east }
  - type: gpu-node
    names: [gpu-h100-1, gpu-h100-2]
    paddock:
      labels: { gpu: h100, zone: west }
`;

const CLUSTER_TYPES = `  # One resource for each node of the pool gpu, which grows while requests wait.
  - type: gpu-node
    paddock: { pool: gpu }

  # A namespace that is made for each lease, and deleted after it.
  - type: scratch-namespace
    max-count: 5
    paddock:
      clean: false
      setup: { manifests: scratch-namespace.yaml, service-account: default/lease-steps }
`;

const SCRATCH_NAMESPACE = `# What a lease of type scratch-namespace gets.
apiVersion: v1
kind: Namespace
metadata:
  name: \${paddock.name}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: welcome
  namespace: \${paddock.name}
data:
  note: This namespace goes when its lease ends.
`;

const leasingConfig = (
  onCluster: boolean,
): string => `# A Boskos config. Edit it while the sandbox runs: each change is in force within two seconds.
# Delete it to have the sample back at the next start.

# Paddock's own keys, which Boskos ignores. Here they apply to every type.
paddock:
  # Makes a dirty resource free again. A real fleet would run its janitor here.
  clean:
    command: [sleep, "2"]

resources:
${onCluster ? CLUSTER_TYPES : NAMED_GPUS}
  - type: cloud-project
    names: [project-1, project-2, project-3]
    paddock:
      labels: { cloud: gcp }

  # There is only one, so a second request shows the queue.
  - type: test-rig
    names: [rig-1]
    paddock:
      labels: { arch: arm64 }

  # A dynamic type: it grows while requests wait, and shrinks as resources sit idle.
  - type: test-cluster
    min-count: 1
    max-count: 4
    lifespan: 10m
`;

/** The path of the sample fleet's leasing config. Only the sandbox's own nodes are ever leased. */
export function sampleLeasingConfig(dataDir: string, onCluster = false): string {
  if (onCluster) sampleFile(dataDir, "scratch-namespace.yaml", SCRATCH_NAMESPACE);
  return sampleFile(dataDir, "leasing.yaml", leasingConfig(onCluster));
}

/** Writes a sample unless it is there, so that the user's edits are kept, and gives its path. */
export function sampleFile(dataDir: string, name: string, text: string): string {
  const path = join(dataDir, name);
  if (!existsSync(path)) writeAtomically(path, text, 0o644);
  return path;
}
