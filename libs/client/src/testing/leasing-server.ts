import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { cleanUp, eventually, freePortBase, startPaddock, tempDir } from "@paddock/testing";
import { connect, type ConnectOptions, type Paddock } from "../index.ts";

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

/** A client that is closed when the test ends. */
export function testClient(port: number, options: ConnectOptions = {}): Paddock {
  const paddock = connect({ server: `127.0.0.1:${port}`, ...options });
  cleanUp(() => paddock.close());
  return paddock;
}

/** The real leasing server, with one board and three GPUs, for this test alone. */
export async function leasingServer({ config = FLEET, flags = [], env }: ServerOptions = {}) {
  const [port, dir] = [await freePortBase(), tempDir()];
  const [configFile, dataDir] = [join(dir, "leasing.yaml"), join(dir, "data")];
  writeFileSync(configFile, config);
  const args = ["serve", "leasing", "--port-base", String(port), "--leasing-config", configFile];
  if (!flags.includes("--database-url")) args.push("--data-dir", dataDir);
  const { leasing } = testClient(port);

  const launch = async (fileLimitBytes?: number) => {
    const running = await startPaddock([...args, ...flags], { env, fileLimitBytes });
    const exited = new AbortController();
    void running.exited.then(() =>
      exited.abort(new Error(`the server exited: ${running.stderr()}`)),
    );
    await leasing.listTypeStatuses({}, { retryForMs: 60_000, signal: exited.signal });
    return running;
  };
  let running = await launch();

  return {
    port,
    address: `127.0.0.1:${port}`,
    configFile,
    dataDir,
    leasing,
    /** What the latest process has logged. */
    log: () => running.stderr(),
    signal: (name: NodeJS.Signals) => running.signal(name),
    async stop(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
      running.signal(signal);
      await running.exited;
    },
    async start({ fileLimitBytes }: { fileLimitBytes?: number } = {}): Promise<void> {
      running = await launch(fileLimitBytes);
    },
    async stateOf(name: string): Promise<string | undefined> {
      return (await leasing.getResource({ name })).resource?.state;
    },
    /** Resolves with the waiters once there are this many. */
    waiters: (count: number) =>
      eventually(async () => {
        const { leases } = await leasing.listLeases({ phase: "LEASE_PHASE_WAITING" });
        if (leases.length !== count) throw new Error(`${leases.length} wait, not ${count}`);
        return leases;
      }),
  };
}
