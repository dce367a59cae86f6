// Runs one part of the sandbox in the foreground, for Tilt: sandbox-part.ts PART PORT DIR
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { startProgram } from "@paddock/process";
import { messageOf, untilSignalled } from "@paddock/runtime";
import { type ClusterOptions, startCluster, startNats, startTraceReceiver } from "@paddock/sandbox";

const NODES = fileURLToPath(new URL("../tilt/nodes.yaml", import.meta.url));

interface Part {
  readonly url: string;
  readonly ended?: Promise<string>;
  stop(): Promise<void>;
}

function start([name, port, dir = ""]: readonly string[]): Promise<Part> {
  const place = { port: Number(port), onFetch: console.log };
  if (name === "traces") return startTraceReceiver(place.port);
  if (name === "nats") return startNats({ ...place, dataDir: resolve(dir, "nats") });
  if (name === "cluster") return clusterWithNodes({ ...place, dir: resolve(dir, "cluster") });
  throw new Error("usage: sandbox-part.ts nats|traces|cluster PORT DIR");
}

async function clusterWithNodes(options: ClusterOptions): Promise<Part> {
  const { url, ended, stop, kubectlPath, kubeconfigPath } = await startCluster({
    ...options,
    onProblem: console.error,
  });
  const kubectl = [kubectlPath, "--kubeconfig", kubeconfigPath];
  const apply = await startProgram([...kubectl, "apply", "-f", NODES], { stdio: "inherit" });
  if ((await apply.exited).code !== 0) {
    await stop();
    throw new Error(`could not apply ${NODES}`);
  }
  console.log(`To look inside: ${kubectl.join(" ")} get nodes`);
  return { url, ended, stop };
}

try {
  const part = await start(process.argv.slice(2));
  console.log(`Listening on ${part.url}`);
  const stopped = untilSignalled().then(() => undefined);
  const crash = await Promise.race([stopped, part.ended ?? stopped]);
  await part.stop();
  if (crash) throw new Error(crash);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
