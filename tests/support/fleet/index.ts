// The whole system: a real cluster with the simulated cloud, NATS, and a process for each service.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "@paddock/client";
import { connect as connectToCluster } from "@paddock/kube";
import {
  cleanUp,
  eventually,
  freePortBase,
  tempDir,
  testCluster,
  testNats,
} from "@paddock/testing";
import { PATIENT, serviceProcess, type ServiceProcess } from "./service.ts";
import { startWire, type Wire } from "./wire.ts";

export { addPool, addTeam, nodesOf, POOL_LABEL, taintsOn } from "./stock.ts";
export type { Step, Stop } from "./wire.ts";

export type ServiceName = "leasing" | "maintenance" | "capacity" | "quota" | "graph";

const CALLS: Partial<Record<ServiceName, ServiceName[]>> = {
  maintenance: ["leasing", "capacity", "quota", "graph"],
  leasing: ["capacity", "quota", "graph"],
};

const FLAGS: Partial<Record<ServiceName, string[]>> = {
  capacity: ["--capacity-interval=500ms", "--capacity-settle=100ms"],
  quota: ["--quota-install-crds", "--quota-register-webhooks"],
};

export interface ServiceOptions {
  /** The content of its config file, or the path of one. */
  readonly config?: object | string;
  readonly flags?: readonly string[];
}

export type Fleet = Awaited<ReturnType<typeof startFleet>>;

/** Retries a check until it passes. */
export function until<Result>(check: () => Result | Promise<Result>): Promise<Result> {
  return eventually(check, PATIENT);
}

/**
 * Starts the services that are named, each linked to those of them that it calls. It takes seconds,
 * so call it in `beforeAll`. Every process gets `env`.
 */
export async function startFleet(
  wanted: Partial<Record<ServiceName, ServiceOptions>>,
  env: NodeJS.ProcessEnv = {},
) {
  const [cluster, nats] = await Promise.all([testCluster({ cloud: true }), testNats()]);
  const names = Object.keys(wanted) as ServiceName[];
  const ports = new Map<ServiceName, number>();
  for (const name of names) ports.set(name, await freePortBase());

  const dir = tempDir();
  const shared = { ...env, PADDOCK_KUBECONFIG: cluster.kubeconfigPath, PADDOCK_NATS_URL: nats.url };
  const wires = new Map<string, Wire>();
  const services = new Map<ServiceName, ServiceProcess>();
  for (const [name, port] of ports) {
    const { config, flags = [] } = wanted[name] ?? {};
    const args = [name, `--data-dir=${join(dir, name)}`, ...(FLAGS[name] ?? []), ...flags];
    if (config) args.push(`--${name}-config=${configFile(join(dir, `${name}.json`), config)}`);
    for (const callee of CALLS[name]?.filter((each) => ports.has(each)) ?? []) {
      const wire = await startWire(found(ports, callee));
      wires.set(`${name} to ${callee}`, wire);
      args.push(`--${callee}-server=${wire.address}`);
    }
    services.set(name, serviceProcess(port, args, shared));
  }
  const service = (name: ServiceName) => found(services, name);
  const start = (...some: ServiceName[]) => Promise.all(some.map((name) => service(name).start()));
  await start(...names);

  const clientEnv = Object.fromEntries(
    [...ports].map(([name, port]) => [`PADDOCK_${name.toUpperCase()}_SERVER`, `127.0.0.1:${port}`]),
  );
  const paddock = connect({ env: clientEnv, retryForMs: PATIENT.timeoutMs });
  const kube = await connectToCluster({ kubeconfig: cluster.kubeconfigPath });
  cleanUp(() => kube.close());
  cleanUp(() => paddock.close());

  return {
    cluster,
    nats,
    /** The cluster's admin. */
    kube,
    /** A client of every service. No wire stops its calls, and it waits out a restart. */
    paddock,
    /** What leads the `paddock` command to these services. */
    env: clientEnv,
    service,
    start,
    kill: (...some: ServiceName[]) => Promise.all(some.map((name) => service(name).kill())),
    wire: (caller: ServiceName, callee: ServiceName) => found(wires, `${caller} to ${callee}`),
  };
}

function configFile(path: string, config: object | string): string {
  if (typeof config === "string") return config;
  writeFileSync(path, JSON.stringify(config));
  return path;
}

function found<Key extends string, Value>(map: Map<Key, Value>, key: Key): Value {
  const value = map.get(key);
  if (value === undefined) throw new Error(`this fleet has no ${key}`);
  return value;
}
