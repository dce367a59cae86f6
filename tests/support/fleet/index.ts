// The whole system: a real cluster with the simulated cloud, and a process for each of the chart's
// pods, with the arguments, files and account that the chart gives it.
import { connect } from "@paddock/client";
import { refOf } from "@paddock/kube";
import { cleanUp, eventually, testCluster } from "@paddock/testing";
import { named, NAMESPACE, render } from "./chart/helm.ts";
import { applyWithoutPods, openRelease, type Release } from "./chart/release.ts";
import { PATIENT, type ServiceProcess } from "./service.ts";
import { type ServiceName, valuesFor, type Wanted } from "./values.ts";
import { startWire, type Wire } from "./wire.ts";

export { addPool, addTeam, nodesOf, POOL_LABEL, taintsOn } from "./stock.ts";
export { SERVICE_NAMES, type ServiceName } from "./values.ts";
export type { Step, Stop } from "./wire.ts";

const GRPC_PORT = 7400;
/** As the API server or a neighbour words it. */
const OWN_ACCOUNT_REFUSED = new RegExp(`:${NAMESPACE}:paddock-\\S+ (cannot|may not) `);

/** For what the services write as their caller. Not cluster-admin, which has Paddock's powers too. */
const TESTER_ROLE = {
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "ClusterRole",
  metadata: { name: "tester" },
  rules: [
    {
      apiGroups: ["", "batch", "hnc.x-k8s.io", "cluster.x-k8s.io"],
      resources: ["*"],
      verbs: ["*"],
    },
  ],
};

export type Fleet = Awaited<ReturnType<typeof startFleet>>;

/** Retries a check until it passes. */
export function until<Result>(check: () => Result | Promise<Result>): Promise<Result> {
  return eventually(check, PATIENT);
}

/**
 * Starts NATS and the services that are named. It takes seconds, so call it in `beforeAll`. Every
 * service gets `env`.
 */
export async function startFleet(wanted: Wanted, env: Record<string, string> = {}) {
  const [cluster, objects] = await Promise.all([
    testCluster({ cloud: true }),
    render(valuesFor(wanted, env)),
  ]);
  await applyWithoutPods(cluster, objects);
  const release = await openRelease(cluster, objects);
  const { kube, network, caFile } = release;
  await kube.create(refOf(TESTER_ROLE), TESTER_ROLE);

  const names = Object.keys(wanted) as ServiceName[];
  const pods = new Map<ServiceName, WiredPod>();
  for (const name of names) pods.set(name, await wiredPod(release, objects, name));
  const service = (name: ServiceName) => found(pods, name).process;
  const start = (...some: ServiceName[]) => Promise.all(some.map((name) => service(name).start()));
  const nats = await release.pod("paddock-nats");
  await nats.start();
  await start(...names);

  const servers = names.map((name) => [
    `PADDOCK_${name.toUpperCase()}_SERVER`,
    `127.0.0.1:${network.resolve(hostOf(name), GRPC_PORT)}`,
  ]);
  const clientEnv: Record<string, string> = {
    ...Object.fromEntries(servers),
    PADDOCK_CA_FILE: caFile,
    PADDOCK_TOKEN: await release.caller("tester", "paddock-operator", TESTER_ROLE.metadata.name),
  };
  const paddock = connect({ env: clientEnv, retryForMs: PATIENT.timeoutMs });
  cleanUp(() => paddock.close());

  return {
    cluster,
    network,
    nats,
    /** The cluster's admin. */
    kube,
    /** An operator's client of every service. No wire stops its calls, and it waits out a restart. */
    paddock,
    /** What makes the `paddock` command that same client. */
    env: clientEnv,
    service,
    start,
    kill: (...some: ServiceName[]) => Promise.all(some.map((name) => service(name).kill())),
    /** What the services logged of powers that their accounts lack. They outlive many a refusal. */
    refusals: () =>
      names
        .flatMap((name) => service(name).log().split("\n"))
        .filter((line) => OWN_ACCOUNT_REFUSED.test(line)),
    wire: (caller: ServiceName, callee: ServiceName) =>
      found(found(pods, caller).wires, hostOf(callee)),
  };
}

interface WiredPod {
  readonly process: ServiceProcess;
  /** By the callee's host. */
  readonly wires: Map<string, Wire>;
}

/** A service, with a wire to each neighbour that the chart links it to. */
async function wiredPod(release: Release, objects, name: ServiceName): Promise<WiredPod> {
  const { resolve } = release.network;
  const [{ args }] = named(objects, "Deployment", `paddock-${name}`).spec.template.spec.containers;
  const wires = new Map<string, Wire>();
  for (const [, host, port] of args.join(" ").matchAll(/--\w+-server=(\S+):(\d+)/g)) {
    wires.set(host, await startWire(resolve(host, Number(port)), release.tls));
  }
  const dial = (host: string, port: number) => wires.get(host)?.port ?? resolve(host, port);
  return { process: await release.pod(`paddock-${name}`, dial), wires };
}

function hostOf(name: ServiceName): string {
  return `paddock-${name}.${NAMESPACE}.svc`;
}

function found<Key extends string, Value>(map: Map<Key, Value>, key: Key): Value {
  const value = map.get(key);
  if (value === undefined) throw new Error(`this fleet has no ${key}`);
  return value;
}
