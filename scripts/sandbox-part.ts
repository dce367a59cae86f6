// Runs one part of the sandbox in the foreground, for Tilt: sandbox-part.ts PART PORT DIR
import { once } from "node:events";
import { createServer } from "node:net";
import { resolve } from "node:path";
import { sampleLeasingConfig } from "@paddock/cli/dev/sample";
import { provideSampleTeams, sampleConfigs } from "@paddock/cli/dev/sample-fleet";
import { provideSampleObjects } from "@paddock/cli/dev/sample-objects";
import { connect } from "@paddock/client";
import { messageOf, untilSignalled } from "@paddock/runtime";
import { startCluster, startNats, startTraceReceiver } from "@paddock/sandbox";

/** From the API server's port, past etcd's two. It opens once the sample fleet is in place. */
const READY_PORT_OFFSET = 3;
const SAMPLE_TIMEOUT_MS = 120_000;

interface Part {
  readonly url: string;
  readonly ended?: Promise<string>;
  stop(): Promise<void>;
}

async function run(name: string, port: number, dataDir: string): Promise<void> {
  switch (name) {
    case "traces":
      return serve(await startTraceReceiver(port));
    case "nats":
      return serve(
        await startNats({ port, dataDir: resolve(dataDir, "nats"), onFetch: console.log }),
      );
    case "cluster":
      return serve(await sampleCluster(port, dataDir));
    case "teams":
      return sampleTeams(port, dataDir);
    default:
      throw new Error("usage: sandbox-part.ts nats|traces|cluster|teams PORT DIR");
  }
}

async function serve(part: Part): Promise<void> {
  console.log(`Listening on ${part.url}`);
  const stopped = untilSignalled().then(() => undefined);
  const crash = await Promise.race([stopped, part.ended ?? stopped]);
  await part.stop();
  if (crash) throw new Error(crash);
}

async function sampleCluster(port: number, dataDir: string): Promise<Part> {
  const dir = resolve(dataDir, "cluster");
  const cluster = await startCluster({ port, dir, onFetch: console.log, onProblem: console.error });
  try {
    await provideSampleObjects(cluster.kubeconfigPath, dir, AbortSignal.timeout(SAMPLE_TIMEOUT_MS));
    sampleConfigs(dataDir);
    sampleLeasingConfig(dataDir, true);
    const ready = createServer((socket) => socket.destroy()).unref();
    await once(ready.listen(port + READY_PORT_OFFSET, "127.0.0.1"), "listening");
  } catch (error) {
    await cluster.stop();
    throw error;
  }
  console.log(`To look inside: ${cluster.kubectlPath} --kubeconfig ${cluster.kubeconfigPath}`);
  return cluster;
}

async function sampleTeams(quotaPort: number, dataDir: string): Promise<void> {
  const paddock = connect({ server: `127.0.0.1:${quotaPort}`, env: {} });
  try {
    const signal = AbortSignal.timeout(SAMPLE_TIMEOUT_MS);
    await provideSampleTeams(paddock.quota, resolve(dataDir, "cluster"), signal);
  } finally {
    await paddock.close();
  }
}

try {
  const [name = "", port, dataDir = ""] = process.argv.slice(2);
  await run(name, Number(port), dataDir);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
