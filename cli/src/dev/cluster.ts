import { delimiter, join, resolve } from "node:path";
import { messageOf } from "@paddock/runtime/errors";
import { obtainProgram, ProgramUnavailableError, startCluster } from "@paddock/sandbox";
import { needsCluster, SERVICES } from "../serve/services.ts";
import { note } from "../shared/output.ts";
import { sampleApp } from "./sample-app.ts";
import { provideSampleObjects } from "./sample-objects.ts";

/** The cluster that the services work on. */
export interface DevCluster {
  readonly description: string;
  readonly kubeconfig: string;
  /** Where the sandbox's own cluster keeps its files. Undefined for the user's. */
  readonly dir?: string;
  readonly kubectlPath: string | undefined;
  /** Manifests to suggest applying, if they would become ready and could do no harm. */
  readonly sampleApp?: string | undefined;
  stop(): Promise<void>;
}

interface Options {
  readonly dataDir: string;
  readonly port: number;
  readonly withSample: boolean;
  readonly signal: AbortSignal;
}

/** Starts the sandbox's cluster, or says why it cannot. */
export async function clusterIfPossible(options: Options): Promise<DevCluster | undefined> {
  const { dataDir, port, withSample, signal } = options;
  const dir = join(dataDir, "cluster");
  let cluster;
  try {
    cluster = await startCluster({ dir, port, signal, onFetch: note, onProblem: note });
    const { url, kubeconfigPath: kubeconfig, kubectlPath, stop } = cluster;
    void cluster.ended.then((how) => note(`${how}. Start the sandbox again to have it back.`));
    const canRunPods = withSample && (await provideSampleObjects(kubeconfig, dir, signal));
    const app = canRunPods ? sampleApp(dataDir) : undefined;
    return {
      description: `${url}, with simulated nodes`,
      kubeconfig,
      dir,
      kubectlPath,
      sampleApp: app,
      stop,
    };
  } catch (error) {
    await cluster?.stop();
    signal.throwIfAborted();
    const lost = SERVICES.filter(needsCluster).map(({ name }) => name);
    note(`Running without Kubernetes, and so without ${lost.join(", ")}: ${messageOf(error)}`);
    return undefined;
  }
}

/** The user's own cluster, to which the sandbox itself sends nothing. */
export async function ownCluster(given: string, signal: AbortSignal): Promise<DevCluster> {
  // Absolute, since `env` is sourced from other directories.
  const files = given.split(delimiter).filter(Boolean);
  const kubeconfig = files.map((file) => resolve(file)).join(delimiter) || given;
  let kubectlPath;
  try {
    kubectlPath = join(
      (await obtainProgram("kubectl", { signal, onFetch: note })).binDir,
      "kubectl",
    );
  } catch (error) {
    if (!(error instanceof ProgramUnavailableError)) throw error;
    note(error.message);
  }
  return {
    description: `your own, from ${kubeconfig}`,
    kubeconfig,
    kubectlPath,
    stop: async () => {},
  };
}
