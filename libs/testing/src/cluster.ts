import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Cluster } from "@paddock/sandbox";
import { cleanUp } from "./clean-up.ts";
import { tempDir } from "./files.ts";
import { runCommand, type RunOptions } from "./paddock.ts";
import { freePortBase } from "./servers.ts";

/** With none of these, there is only etcd and the API server. */
export interface TestClusterOptions {
  /** Needed for garbage collection, and for a namespace's deletion to finish. */
  readonly controllerManager?: boolean;
  readonly scheduler?: boolean;
  /** Simulated: every Node turns Ready, and the pods bound to it run. */
  readonly kubelets?: boolean;
  /** Simulated: a MachineDeployment gets its nodes. Turns on all of the above. */
  readonly cloud?: boolean;
  /** Adds `node-1` and so on, and turns on the first three, so that workloads become ready. */
  readonly nodes?: number;
}

export interface TestCluster extends Omit<Cluster, "stop"> {
  /** Runs kubectl as the admin and gives its standard output. Rejects if it fails. */
  kubectl(this: void, args: readonly string[], options?: RunOptions): Promise<string>;
}

/** A real cluster. It takes seconds to start, so call this in `beforeAll` and share it. */
export async function testCluster(options: TestClusterOptions = {}): Promise<TestCluster> {
  const { nodes = 0, cloud = false } = options;
  const all = nodes > 0 || cloud;
  const { controllerManager = all, scheduler = all, kubelets = all } = options;
  const { startCluster } = await import("@paddock/sandbox");
  const dir = tempDir();
  const { stop, ...cluster } = await startCluster({
    dir,
    port: await freePortBase(),
    controllerManager,
    scheduler,
    kubelets,
    cloud,
    durable: false,
    onProblem: (message) => console.error(message),
  });
  cleanUp(stop);
  void cluster.ended.then((how) => console.error(how));

  const own = {
    KUBECONFIG: cluster.kubeconfigPath,
    KUBECACHEDIR: join(dir, "cache"),
    KUBERC: "off",
  };
  const kubectl: TestCluster["kubectl"] = async (args, { env, ...rest } = {}) => {
    const command = [cluster.kubectlPath, ...args];
    const { code, stdout, stderr } = await runCommand(command, {
      ...rest,
      env: { ...own, ...env },
    });
    if (code !== 0) throw new Error(`kubectl ${args.join(" ")} failed: ${stderr.trim()}`);
    return stdout;
  };
  if (nodes > 0) await kubectl(["create", "--validate=false", "-f", "-"], { input: fleet(nodes) });
  return { ...cluster, kubectl };
}

/** The path of a kubeconfig whose server is down, for a test that must name a cluster but uses none. */
export async function absentCluster(): Promise<string> {
  const path = join(tempDir(), "kubeconfig");
  const config = {
    clusters: [
      { name: "absent", cluster: { server: `https://127.0.0.1:${await freePortBase()}` } },
    ],
    users: [{ name: "absent", user: { token: "unused" } }],
    contexts: [{ name: "absent", context: { cluster: "absent", user: "absent" } }],
    "current-context": "absent",
  };
  writeFileSync(path, JSON.stringify({ apiVersion: "v1", kind: "Config", ...config }));
  return path;
}

function fleet(length: number): string {
  const items = Array.from({ length }, (_, at) => ({
    apiVersion: "v1",
    kind: "Node",
    metadata: { name: `node-${at + 1}` },
  }));
  return JSON.stringify({ apiVersion: "v1", kind: "List", items });
}
