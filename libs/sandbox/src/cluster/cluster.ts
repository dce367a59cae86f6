import { chmod, mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { messageOf, OperatorError } from "@paddock/runtime/errors";
import { CLUSTER_PROGRAMS } from "../programs/catalogue.ts";
import {
  installCommand,
  obtainProgram,
  obtainPrograms,
  type ObtainOptions,
} from "../programs/obtain.ts";
import { PortTakenError, type Server } from "../server.ts";
import type { KeyPair } from "@paddock/certificates";
import {
  apiServerUrl,
  COMPONENTS_KUBECONFIG,
  startApiServer,
  startControllerManager,
  startEtcd,
  startScheduler,
  type Site,
} from "./components.ts";
import { loadCredentials } from "./credentials.ts";
import { writeKubeconfig } from "./kubeconfig.ts";

export interface ClusterOptions extends ObtainOptions {
  /** Its keys and objects. Started again on the same directory, it has everything back. */
  readonly dir: string;
  /** The API server's. etcd takes the next two. */
  readonly port: number;
  /** Each of these runs unless it is false. */
  readonly controllerManager?: boolean;
  readonly scheduler?: boolean;
  /** The simulator, which stands in for every node's kubelet. */
  readonly kubelets?: boolean;
  /** The simulator's cloud, which gives a MachineDeployment its nodes. It needs the kubelets. */
  readonly cloud?: boolean;
  /** False skips fsync: right for tests, and wrong for a benchmark. */
  readonly durable?: boolean;
  /** Told when a write of the simulator's is refused. */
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
  /** Resolves, if one of its programs ends unasked, to a line that says how. */
  readonly ended: Promise<string>;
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
  const { controllerManager = true, scheduler = true, kubelets = true, cloud = true } = options;
  const { durable = true, signal, onProblem = () => {} } = options;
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
  const ownKubeconfig = join(dir, COMPONENTS_KUBECONFIG);
  await writeKubeconfig(ownKubeconfig, endpoint, { token });

  const running = new Set<Server>();
  let crashed: (how: string) => void;
  const ended = new Promise<string>((settle) => (crashed = settle));
  const start = async (component: (site: Site) => Promise<Server>): Promise<Server> => {
    const server = await component(site);
    running.add(server);
    void server.ended.then((how) => running.delete(server) && crashed(how));
    return server;
  };
  const stopOne = (server: Server): Promise<void> => {
    running.delete(server);
    return server.stop();
  };
  let stopSimulator: (() => Promise<void>) | undefined;
  const simulate = async (): Promise<void> => {
    const { startSimulator } = await import("../simulator/simulator.ts");
    stopSimulator = await startSimulator({ kubeconfig: ownKubeconfig, cloud, signal, onProblem });
  };
  const stop = async (): Promise<void> => {
    await stopSimulator?.();
    for (const server of [...running].toReversed()) await stopOne(server);
  };

  let apiServer: Server;
  try {
    await start(startEtcd);
    apiServer = await start(startApiServer);
    // All must have settled before a failure stops them, or a slow one would be left running.
    const outcomes = await Promise.allSettled([
      ...(scheduler ? [start(startScheduler)] : []),
      ...(controllerManager ? [start(startControllerManager)] : []),
      ...(kubelets ? [simulate()] : []),
    ]);
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  } catch (cause) {
    await stop();
    signal?.throwIfAborted();
    if (cause instanceof PortTakenError) throw cause;
    const remedy = `Get programs that are known to work with: ${installCommand(CLUSTER_PROGRAMS, options.env)}`;
    throw new OperatorError(`${messageOf(cause)}. ${remedy}`, { cause });
  }

  let users = 0;
  const certificateFor: Cluster["certificateFor"] = (name, groups) =>
    credentials.issue({ name, groups });
  return {
    ...endpoint,
    kubeconfigPath,
    token,
    kubectlPath: join((await obtainProgram("kubectl", options)).binDir, "kubectl"),
    ended,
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
