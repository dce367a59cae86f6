import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, freePortBase, tempDir } from "@paddock/testing";
import { testClient, testServer } from "./server.ts";

const FLEET = `
resources:
- {type: board, names: [board-1]}
- {type: gpu, names: [gpu-1, gpu-2], paddock: {labels: {zone: a}}}
- {type: gpu, names: [gpu-3], paddock: {labels: {zone: b}}}
`;

interface ServerOptions {
  readonly config?: string;
  readonly flags?: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
}

/** The real leasing server, with one board and three GPUs, for this test alone. */
export async function leasingServer({ config = FLEET, flags = [], env }: ServerOptions = {}) {
  const [port, dir] = [await freePortBase(), tempDir()];
  const [configFile, dataDir] = [join(dir, "leasing.yaml"), join(dir, "data")];
  writeFileSync(configFile, config);
  const args = ["serve", "leasing", "--port-base", String(port), "--leasing-config", configFile];
  if (!flags.includes("--database-url")) args.push("--data-dir", dataDir);
  const { leasing } = testClient(port);

  const server = await testServer(
    [...args, ...flags],
    (call) => leasing.listTypeStatuses({}, call),
    env,
  );

  return {
    port,
    address: `127.0.0.1:${port}`,
    configFile,
    dataDir,
    leasing,
    ...server,
    async stateOf(name: string): Promise<string | undefined> {
      return (await leasing.getResource({ name })).resource?.state;
    },
    /** Resolves with the waiters once there are this many. */
    waiters: (count: number) =>
      eventually(async () => {
        const { leases } = await leasing.listLeases({ phases: ["LEASE_PHASE_WAITING"] });
        if (leases.length !== count) throw new Error(`${leases.length} wait, not ${count}`);
        return leases;
      }),
  };
}
