import { chmod, mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { CLUSTER_PROGRAMS } from "../programs/catalogue.ts";
import { obtainProgram, obtainPrograms, type ObtainOptions } from "../programs/obtain.ts";
import type { Server } from "../server.ts";
import type { KeyPair } from "./certificates.ts";
import {
  apiServerUrl,
  startApiServer,
  startControllerManager,
  startEtcd,
  startScheduler,
  type Site,
} from "./components.ts";
import { loadCredentials } from "./credentials.ts";
import { writeKubeconfig } from "./kubeconfig.ts";

/** The API server's port, then etcd's two. */
export const CLUSTER_PORT_COUNT = 3;

export interface ClusterOptions extends ObtainOptions {
  /** Its keys and objects. Started again on the same directory, it has everything back. */
  readonly dir: string;
  /** The first of its {@link CLUSTER_PORT_COUNT} ports. */
  readonly port: number;
  /** Each of these runs unless it is false. */
  readonly controllerManager?: boolean;
  readonly scheduler?: boolean;
  /** False skips fsync: right for tests, and wrong for a benchmark. */
  readonly durable?: boolean;
  /** Told when one of its programs ends unasked. */
  readonly onProblem?: (message: string) => void;
}

export interface Cluster {
  readonly url: string;
  /** The admin's kubeconfig, which holds `token` and `ca`. */
  readonly kubeconfigPath: string;
  readonly token: string;
  /** The authority that signed the server's certificate, as PEM. */
  readonly ca: string;
  readonly kubectlPath: string;
  /** A client certificate. Its user may do nothing until RBAC says so. */
  certificateFor(this: void, user: string, groups?: readonly string[]): Promise<KeyPair>;
  /** The path of a new kubeconfig that holds such a certificate. */
  kubeconfigFor(this: void, user: string, groups?: readonly string[]): Promise<string>;
  /** Kills the API server, runs `whileDown`, and resolves once another is ready on the same port. */
  restartApiServer(this: void, whileDown?: () => Promise<void> | void): Promise<void>;
  stop(this: void): Promise<void>;
}

/** Starts a real control plane on loopback, fetching its programs first if need be. */
export async function startCluster(options: ClusterOptions): Promise<Cluster> {
  const { controllerManager = true, scheduler = true, durable = true, onProblem } = options;
  await obtainPrograms(CLUSTER_PROGRAMS, options);
  const dir = resolve(options.dir);
  await mkdir(dir, { recursive: true });
  await chmod(dir, 0o700);
  const credentials = await loadCredentials(dir);
  const site: Site = { ...options, dir, durable, credentials };
  const endpoint = { url: apiServerUrl(site), ca: credentials.ca };
  const token = credentials.adminToken;
  const kubeconfigPath = join(dir, "kubeconfig");
  await writeKubeconfig(kubeconfigPath, endpoint, { token });
  // A file of their own, so that `kubectl config` on the user's changes nothing for them.
  await writeKubeconfig(join(dir, "components.kubeconfig"), endpoint, { token });

  const running = new Set<Server>();
  const start = async (component: (site: Site) => Promise<Server>): Promise<Server> => {
    const server = await component(site);
    running.add(server);
    void server.ended.then((how) => running.delete(server) && onProblem?.(how));
    return server;
  };
  const stopOne = (server: Server): Promise<void> => {
    running.delete(server);
    return server.stop();
  };
  const stop = async (): Promise<void> => {
    for (const server of [...running].toReversed()) await stopOne(server);
  };

  let apiServer: Server;
  try {
    await start(startEtcd);
    apiServer = await start(startApiServer);
    if (scheduler) await start(startScheduler);
    if (controllerManager) await start(startControllerManager);
  } catch (error) {
    await stop();
    throw error;
  }

  let users = 0;
  const certificateFor: Cluster["certificateFor"] = (name, groups) =>
    credentials.issue({ name, groups });
  return {
    ...endpoint,
    kubeconfigPath,
    token,
    kubectlPath: join((await obtainProgram("kubectl", options)).binDir, "kubectl"),
    certificateFor,
    async kubeconfigFor(user, groups) {
      const path = join(dir, `user-${++users}.kubeconfig`);
      await writeKubeconfig(path, endpoint, await certificateFor(user, groups));
      return path;
    },
    async restartApiServer(whileDown) {
      await stopOne(apiServer);
      try {
        await whileDown?.();
      } finally {
        apiServer = await start(startApiServer);
      }
    },
    stop,
  };
}
