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

/** The path of the sample fleet's leasing config. */
export function sampleLeasingConfig(dataDir: string): string {
  return sampleFile(dataDir, "leasing.yaml", LEASING);
}

/** Writes a sample unless it is there, so that the user's edits are kept, and gives its path. */
export function sampleFile(dataDir: string, name: string, text: string): string {
  const path = join(dataDir, name);
  if (!existsSync(path)) writeAtomically(path, text, 0o644);
  return path;
}
