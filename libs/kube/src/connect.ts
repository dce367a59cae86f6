import { UsageError } from "@paddock/runtime/errors";
import type { Environment } from "@paddock/runtime/settings";
import { type Clock, systemClock } from "@paddock/runtime/time";
import { KubeClient } from "./client.ts";
import type { Cluster } from "./config/cluster.ts";
import { podCluster, SERVICE_ACCOUNT_DIR } from "./config/in-cluster.ts";
import { Discovery } from "./discovery/discovery.ts";
import { fetchVersions } from "./discovery/fetch.ts";
import { isInCluster } from "./settings.ts";
import { impersonationHeaders } from "./transport/headers.ts";
import { Pool } from "./transport/pool.ts";
import { Transport } from "./transport/transport.ts";

export interface ConnectOptions {
  /** A file, or several joined as in KUBECONFIG. Without it, the pod's own cluster. */
  readonly kubeconfig?: string | undefined;
  /** The most requests in flight, watches aside. */
  readonly concurrency?: number | undefined;
  /** Takes the Warning headers of every call that has no `onWarning` of its own. */
  readonly onWarning?: ((warning: string) => void) | undefined;
  /** Times credentials and the pauses between tries. One that stands still stops those tries. */
  readonly clock?: Clock;
  readonly env?: Environment;
  readonly serviceAccountDir?: string;
}

const CONCURRENCY = 32;

/**
 * Reads and checks the configuration, throwing an `OperatorError` of one line if it is bad. Nothing
 * is sent yet, so a service can start while its cluster is down.
 */
export async function connect(options: ConnectOptions = {}): Promise<KubeClient> {
  const { clock = systemClock, concurrency = CONCURRENCY, onWarning } = options;
  const cluster = await findCluster(options);
  const impersonation = cluster.impersonate && impersonationHeaders(cluster.impersonate);
  const pool = await Pool.open(cluster);
  const transport = new Transport(cluster, pool, { clock, concurrency, onWarning });
  const discovery = new Discovery(() => fetchVersions(transport, impersonation));
  return new KubeClient({ transport, discovery, namespace: cluster.namespace }, impersonation);
}

async function findCluster(options: ConnectOptions): Promise<Cluster> {
  const { kubeconfig, env = process.env, serviceAccountDir = SERVICE_ACCOUNT_DIR } = options;
  if (kubeconfig) {
    const { kubeconfigCluster } = await import("./config/kubeconfig.ts");
    return kubeconfigCluster(kubeconfig, env);
  }
  if (isInCluster(env)) return podCluster(env, serviceAccountDir);
  throw new UsageError("no cluster to connect to: pass --kubeconfig FILE, or run in a pod");
}
