import { get } from "node:https";
import { join } from "node:path";
import { obtainProgram, type ObtainOptions } from "../programs/obtain.ts";
import { LOOPBACK, startServer, type Server } from "../server.ts";
import type { Credentials } from "./credentials.ts";

/** What the four programs share. They run in `dir`, to which the paths in their flags are relative. */
export interface Site extends ObtainOptions {
  readonly dir: string;
  readonly port: number;
  readonly durable: boolean;
  readonly credentials: Credentials;
}

type Flags = Readonly<Record<string, string | number | boolean>>;

export const COMPONENTS_KUBECONFIG = "components.kubeconfig";

const PROBE_TIMEOUT_MS = 2000;

// Not the node lifecycle controller, which would want a heartbeat from each node; nor those for
// endpoints, which would have the API server call webhooks at addresses that no pod really has.
const CONTROLLERS = [
  "clusterrole-aggregation",
  "cronjob",
  "daemonset",
  "deployment",
  "disruption",
  "garbagecollector",
  "job",
  "namespace",
  "persistentvolume-binder",
  "podgc",
  "pv-protection",
  "pvc-protection",
  "replicaset",
  "replicationcontroller",
  "resourcequota",
  "serviceaccount",
  "statefulset",
  "ttl-after-finished",
];

const API_CLIENT: Flags = {
  kubeconfig: COMPONENTS_KUBECONFIG,
  "secure-port": 0,
  "leader-elect": false,
  "kube-api-qps": 500,
  "kube-api-burst": 1000,
};

export function apiServerUrl({ port }: Pick<Site, "port">): string {
  return `https://${LOOPBACK}:${port}`;
}

export async function startEtcd(site: Site): Promise<Server> {
  const [url, peerUrl] = [etcdUrl(site), `https://${LOOPBACK}:${site.port + 2}`];
  const { binDir } = await obtainProgram("etcd", site);
  const command = commandOf(binDir, "etcd", {
    "data-dir": "etcd",
    logger: "zap",
    "listen-client-urls": url,
    "advertise-client-urls": url,
    "listen-peer-urls": peerUrl,
    "initial-advertise-peer-urls": peerUrl,
    "initial-cluster": `default=${peerUrl}`,
    // Every user of this machine can reach loopback, so both ports want a certificate.
    "cert-file": "pki/etcd.crt",
    "key-file": "pki/etcd.key",
    "trusted-ca-file": "pki/etcd-ca.crt",
    "client-cert-auth": true,
    "peer-cert-file": "pki/etcd.crt",
    "peer-key-file": "pki/etcd.key",
    "peer-trusted-ca-file": "pki/etcd-ca.crt",
    "peer-client-cert-auth": true,
    // A restart waits this long to elect its only member.
    "election-timeout": 500,
    ...(site.durable ? {} : { "unsafe-no-fsync": true }),
  });
  return startServer(command, { ...placeOf(site), url, ready: "serving client traffic" });
}

export async function startApiServer(site: Site): Promise<Server> {
  const { binDir } = await obtainProgram("kubernetes-server", site);
  const command = commandOf(binDir, "kube-apiserver", {
    "bind-address": LOOPBACK,
    "advertise-address": LOOPBACK,
    "secure-port": site.port,
    "endpoint-reconciler-type": "none",
    "tls-cert-file": "pki/apiserver.crt",
    "tls-private-key-file": "pki/apiserver.key",
    "etcd-servers": etcdUrl(site),
    "etcd-cafile": "pki/etcd-ca.crt",
    "etcd-certfile": "pki/etcd.crt",
    "etcd-keyfile": "pki/etcd.key",
    "client-ca-file": "pki/ca.crt",
    "token-auth-file": "pki/tokens.csv",
    "authorization-mode": "RBAC",
    "service-account-issuer": "https://kubernetes.default.svc",
    "service-account-key-file": "pki/service-accounts.key",
    "service-account-signing-key-file": "pki/service-accounts.key",
    "service-cluster-ip-range": "10.96.0.0/16",
    // A call to a Service fails at once for want of endpoints, and never leaves this machine.
    "enable-aggregator-routing": true,
    // It refuses pods until the controller manager has made their namespace's account.
    "disable-admission-plugins": "ServiceAccount",
    "allow-privileged": true,
    profiling: false,
  });
  const url = apiServerUrl(site);
  return startServer(command, { ...stateless(site), ready: () => answers(`${url}/readyz`, site) });
}

export async function startControllerManager(site: Site): Promise<Server> {
  const { binDir } = await obtainProgram("kubernetes-server", site);
  const flags = { ...API_CLIENT, controllers: CONTROLLERS.join(",") };
  const command = commandOf(binDir, "kube-controller-manager", flags);
  return startServer(command, { ...stateless(site), ready: "Caches are synced" });
}

export async function startScheduler(site: Site): Promise<Server> {
  const { binDir } = await obtainProgram("kubernetes-server", site);
  const command = commandOf(binDir, "kube-scheduler", API_CLIENT);
  return startServer(command, { ...stateless(site), ready: "Starting Kubernetes Scheduler" });
}

function etcdUrl({ port }: Site): string {
  return `https://${LOOPBACK}:${port + 1}`;
}

function commandOf(binDir: string, name: string, flags: Flags): string[] {
  const words = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
  return [join(binDir, name), ...words];
}

function placeOf({ dir, signal, durable, env = process.env }: Site) {
  // These would override our flags, or lead a program to another cluster.
  const kept = Object.entries(env).filter(([name]) => !/^(ETCD_|KUBE|OTEL_)/.test(name));
  // etcd 3.4 runs on Arm only when asked to.
  const arm = process.arch === "arm64" ? { ETCD_UNSUPPORTED_ARCH: "arm64" } : {};
  // A cluster that is thrown away can spend memory to save CPU.
  const lazyCollector = durable ? {} : { GOGC: "400" };
  return { cwd: dir, signal, env: { ...Object.fromEntries(kept), ...arm, ...lazyCollector } };
}

/** These keep nothing, and after SIGTERM the API server would wait a minute for its watchers. */
function stateless(site: Site) {
  return { ...placeOf(site), url: apiServerUrl(site), stopSignal: "SIGKILL" } as const;
}

function answers(url: string, { credentials: { ca, adminToken } }: Site): Promise<boolean> {
  const headers = { authorization: `Bearer ${adminToken}` };
  const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  return new Promise((resolve) => {
    const request = get(url, { ca, headers, signal, agent: false }, (response) => {
      resolve(response.resume().statusCode === 200);
    });
    request.on("error", () => resolve(false));
  });
}
