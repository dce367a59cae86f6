import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "./data-dir.ts";

const LEASING = `# A Boskos config. Edit it while the sandbox runs: each change is in force within two seconds.
# Delete it to have the sample back at the next start.

# Paddock's own keys, which Boskos ignores. Here they apply to every type.
paddock:
  # Makes a dirty resource free again. A real fleet would run its janitor here.
  clean:
    command: [sleep, "2"]

resources:
  - type: gpu-node
    names: [gpu-a100-1, gpu-a100-2]
    paddock:
      labels: { gpu: a100, zone: east }
  - type: gpu-node
    names: [gpu-h100-1, gpu-h100-2]
    paddock:
      labels: { gpu: h100, zone: west }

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

/** The path of the sample fleet's leasing config. The user's edits to it are kept. */
export function sampleLeasingConfig(dataDir: string): string {
  const path = join(dataDir, "leasing.yaml");
  if (!existsSync(path)) writeAtomically(path, LEASING, 0o644);
  return path;
}
