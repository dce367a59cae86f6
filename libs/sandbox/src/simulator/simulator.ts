import { connect } from "@paddock/kube";
import { cloud } from "./cloud/cloud.ts";
import { installKinds } from "./cloud/kinds.ts";
import { kubelets } from "./kubelets.ts";
import { ensureStorageClass, volumes } from "./volumes.ts";

export interface SimulatorOptions {
  readonly kubeconfig: string;
  /** Whether machines can be ordered, as from Cluster API. */
  readonly cloud: boolean;
  /** Ends the wait for it to start. */
  readonly signal?: AbortSignal | undefined;
  readonly onProblem: (message: string) => void;
}

/** Stands in for a cluster's machines, and resolves to the function that stops it. */
export async function startSimulator(options: SimulatorOptions): Promise<() => Promise<void>> {
  const { kubeconfig, signal, onProblem } = options;
  const client = await connect({ kubeconfig });
  const context = { client, onProblem };
  const controllers = [
    ...kubelets(context),
    ...volumes(context),
    ...(options.cloud ? cloud(context) : []),
  ];
  const stopping = new AbortController();
  const loops: Promise<void>[] = [];
  const stop = async (): Promise<void> => {
    stopping.abort();
    await Promise.all(loops);
    client.close();
  };
  try {
    if (options.cloud) await installKinds(client, signal ?? stopping.signal);
    loops.push(...controllers.map(({ informer }) => informer.run(stopping.signal)));
    await ensureStorageClass(client, signal);
    // Or a pod could be given an address that another has, or be taken for one without a node.
    await Promise.all(controllers.map(({ informer }) => informer.untilSynced(signal)));
  } catch (error) {
    await stop();
    throw error;
  }
  loops.push(...controllers.map(({ queue }) => queue.run(stopping.signal)));
  return stop;
}
