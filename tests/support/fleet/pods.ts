// A process for each replica of each service, and the links or wires between them.
import { tcpProxy, type TestCluster } from "@paddock/testing";
import { named } from "./chart/helm.ts";
import type { Release } from "./chart/release.ts";
import { proxiesApart } from "./proxies-apart.ts";
import { balanced, type Callee, GRPC_PORT, hostOf, type Link, NATS_PORT } from "./routes.ts";
import type { ServiceProcess } from "./service.ts";
import { DATABASE_SECRET, SERVICE_NAMES, type ServiceName } from "./values.ts";
import { startWire, type Wire } from "./wire.ts";

export interface PodsOptions {
  /**
   * Puts every connection on a {@link Link}. Otherwise calls between services go over a
   * {@link Wire}, to the first replica, and all else goes straight.
   */
  readonly linked?: boolean;
  /** In place of the run's own build of the command. */
  readonly bundle?: string | undefined;
  /** How long an outage may last. Clients wait it out, and so does a start that it holds up. */
  readonly longestOutageMs?: number;
}

interface Ground {
  readonly cluster: TestCluster;
  readonly release: Release;
  readonly objects: readonly object[];
  readonly postgresPort: number | undefined;
}

export async function planPods(ground: Ground, names: ServiceName[], options: PodsOptions) {
  const { cluster, release, objects, postgresPort } = ground;
  const { network } = release;
  const pods = new Map<ServiceName, ServiceProcess[]>();
  const wires = new Map<string, Wire>();
  const links: Link[] = [];
  const replicas = (name: ServiceName) => found(pods, name);
  let apiServerIsReady = true;

  function targetOf(callee: Exclude<Callee, "postgres">) {
    switch (callee) {
      case "API server":
        // One that is not ready has no endpoint. It would refuse what RBAC has yet to load.
        return () => (apiServerIsReady ? Number(new URL(cluster.url).port) : undefined);
      case "nats":
        return network.resolve(hostOf(callee), NATS_PORT);
      case "webhook":
        return balanced(
          () => replicas("quota"),
          (replica) => network.follow("paddock-webhook", 443, replica),
        );
      default:
        return balanced(
          () => replicas(callee),
          (replica) => network.resolve(hostOf(callee), GRPC_PORT, replica),
        );
    }
  }

  async function link(
    from: Link["from"],
    to: Exclude<Callee, "postgres">,
    replica = 0,
    target = targetOf(to),
  ) {
    const proxy = await tcpProxy(target);
    links.push({ from, to, replica, ...proxy });
    return proxy.port;
  }

  const specOf = (name: ServiceName) => named(objects, "Deployment", `paddock-${name}`).spec;
  if (options.linked && postgresPort) {
    const callers = names
      .filter((name) => JSON.stringify(specOf(name)).includes(DATABASE_SECRET))
      .flatMap((from) =>
        Array.from({ length: specOf(from).replicas }, (_, replica) => ({ from, replica })),
      );
    const proxies = await proxiesApart(postgresPort, callers.length);
    links.push(
      ...proxies.map((proxy, at): Link => ({ ...callers[at]!, to: "postgres", ...proxy })),
    );
  }

  const webhookPort = options.linked ? await link("API server", "webhook") : undefined;

  async function podOf(name: ServiceName, replica: number, neighbours: ServiceName[]) {
    const toPostgres = links.find(
      (one) => one.from === name && one.replica === replica && one.to === "postgres",
    );
    const ports = new Map([
      [hostOf("postgres"), toPostgres?.port ?? postgresPort],
      [hostOf("webhook"), webhookPort],
    ]);
    if (options.linked) {
      for (const to of [...neighbours, "nats", "API server"] as const) {
        ports.set(hostOf(to), await link(name, to, replica));
      }
    } else {
      for (const to of neighbours) ports.set(hostOf(to), found(wires, `${name} to ${to}`).port);
    }
    const dial = (host: string) => ports.get(host);
    const { bundle, longestOutageMs: readyWithinMs } = options;
    return release.pod(`paddock-${name}`, { replica, dial, bundle, readyWithinMs });
  }

  for (const name of names) {
    const spec = specOf(name);
    const args: string = spec.template.spec.containers[0].args.join(" ");
    const neighbours = SERVICE_NAMES.filter((other) => args.includes(`--${other}-server=`));
    for (const to of options.linked ? [] : neighbours) {
      const wire = await startWire(network.resolve(hostOf(to), GRPC_PORT), release.tls);
      wires.set(`${name} to ${to}`, wire);
    }
    const own = Array.from({ length: spec.replicas }, (_, at) => podOf(name, at, neighbours));
    pods.set(name, await Promise.all(own));
  }

  return {
    links: links as readonly Link[],
    replicas,
    wire: (caller: ServiceName, callee: ServiceName) => found(wires, `${caller} to ${callee}`),

    /** The address at which clients reach one replica of a service, or NATS. Ask once for each. */
    async open(to: ServiceName | "nats", replica = 0): Promise<string> {
      const port = network.resolve(hostOf(to), to === "nats" ? NATS_PORT : GRPC_PORT, replica);
      return `127.0.0.1:${options.linked ? await link("client", to, replica, port) : port}`;
    },

    async restartApiServer(whileDown?: () => Promise<void>): Promise<void> {
      apiServerIsReady = false;
      await cluster.restartApiServer(whileDown);
      apiServerIsReady = true;
    },
  };
}

function found<Key extends string, Value>(map: Map<Key, Value>, key: Key): Value {
  const value = map.get(key);
  if (value === undefined) throw new Error(`this fleet has no ${key}`);
  return value;
}
