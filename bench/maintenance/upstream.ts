import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { startProgram } from "@paddock/process";
import type { Cluster } from "@paddock/sandbox";
import { cleanEnv, metricAt, type Stage, until } from "../shared/stage.ts";
import { CONFIG } from "./fleet.ts";

const WINDOW_MS = 20_000;
const RECONCILES = "controller_runtime_reconcile_time_seconds";

/**
 * The mean time of one of upstream's reconciles, by its own metric. It has one worker, so a pass
 * takes that for each node, and at 5,000 nodes that is too long to sit through.
 */
export async function upstreamMsPerNode(
  stage: Stage,
  cluster: Cluster,
  binary: string,
): Promise<number> {
  const cwd = await stage.folder();
  await mkdir(join(cwd, "config"));
  await writeFile(join(cwd, "config/maintenance.yaml"), CONFIG);
  const port = await stage.port();
  const flags = [
    `--metrics-addr=127.0.0.1:${port}`,
    `--health-addr=127.0.0.1:${port + 1}`,
    "--metrics-timeout=0s",
    "--zap-log-level=error",
  ];
  const env = { ...cleanEnv(), KUBECONFIG: cluster.kubeconfigPath };
  const program = await startProgram([binary, ...flags], {
    cwd,
    env,
    stdio: ["ignore", "inherit", "inherit"],
  });
  stage.defer(() => program.stop(1000));

  const read = (name: string): Promise<number> => metricAt(`http://127.0.0.1:${port}`, name);
  const sample = () => Promise.all([read(`${RECONCILES}_sum`), read(`${RECONCILES}_count`)]);
  await until("upstream's first reconciles", async () => {
    if (program.child.exitCode !== null) throw new Error("upstream exited as it started");
    return (await read(`${RECONCILES}_count`).catch(() => 0)) >= 10;
  });
  const [secondsBefore, countBefore] = await sample();
  await delay(WINDOW_MS);
  const [seconds, count] = await sample();
  return (1000 * (seconds - secondsBefore)) / (count - countBefore);
}
