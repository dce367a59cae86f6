// The whole system: a real cluster with the simulated cloud, and a process for each of the chart's
// pods, with the arguments, files and account that the chart gives it.
import { connect } from "@paddock/client";
import { refOf } from "@paddock/kube";
import { cleanUp, eventually, testCluster, testPostgres } from "@paddock/testing";
import { filesOf, named, NAMESPACE, render } from "./chart/helm.ts";
import { applyWithoutPods, openRelease } from "./chart/release.ts";
import { planPods, type PodsOptions } from "./pods.ts";
import { POSTGRES_HOST } from "./routes.ts";
import { PATIENT } from "./service.ts";
import {
  DATABASE_SECRET,
  SERVICE_NAMES,
  type ServiceName,
  valuesFor,
  type Wanted,
} from "./values.ts";

export type { Link } from "./routes.ts";
export { ExitedError, type ServiceProcess } from "./service.ts";
export { addPool, addTeam, nodesOf, POOL_LABEL, taintsOn } from "./stock.ts";
export { inPostgres, SERVICE_NAMES, type ServiceName } from "./values.ts";
export type { Step, Stop } from "./wire.ts";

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

export interface FleetOptions extends PodsOptions {
  /** For every service. */
  readonly env?: Record<string, string>;
}

/**
 * Starts NATS and the services that are named, and PostgreSQL if one of them is to use it. It takes
 * seconds, so call it in `beforeAll`.
 */
export async function startFleet(wanted: Wanted, options: FleetOptions = {}) {
  const { env = {}, longestOutageMs: retryForMs = PATIENT.timeoutMs } = options;
  const [cluster, objects, postgres] = await Promise.all([
    testCluster({ cloud: true }),
    render(valuesFor(wanted, env)),
    Object.values(wanted).some((values) => "database" in values) ? testPostgres() : undefined,
  ]);
  if (postgres) objects.push(databaseSecret(postgres.url));
  await applyWithoutPods(cluster, objects);
  const release = await openRelease(cluster, objects);
  const { kube, network, caFile } = release;
  await kube.create(refOf(TESTER_ROLE), TESTER_ROLE);

  const names = SERVICE_NAMES.filter((name) => name in wanted);
  const postgresPort = postgres && Number(new URL(postgres.url).port);
  const ground = { cluster, release, objects, postgresPort };
  const { open, ...pods } = await planPods(ground, names, options);
  const processes = (some: ServiceName[]) => some.flatMap(pods.replicas);
  const start = (...some: ServiceName[]) => Promise.all(processes(some).map((one) => one.start()));
  const nats = await release.pod("paddock-nats");
  await nats.start();
  await start(...names);

  const addresses = await Promise.all(
    names.map((name) => Promise.all(pods.replicas(name).map((_, at) => open(name, at)))),
  );
  const token = await release.caller("tester", "paddock-operator", TESTER_ROLE.metadata.name);
  const envFor = (first: number): Record<string, string> => ({
    ...Object.fromEntries(
      addresses.map((all, at) => [
        `PADDOCK_${names[at]?.toUpperCase()}_SERVER`,
        all.map((_, place) => all[(first + place) % all.length]).join(","),
      ]),
    ),
    PADDOCK_CA_FILE: caFile,
    PADDOCK_TOKEN: token,
  });
  const clients = Array.from({ length: Math.max(...addresses.map((all) => all.length)) }, (_, at) =>
    connect({ env: envFor(at), retryForMs }),
  );
  for (const client of clients) cleanUp(() => client.close());
  const natsToken = filesOf(named(objects, "Secret", "paddock-nats-token")).token;

  return {
    ...pods,
    cluster,
    release,
    network,
    nats,
    postgres,
    /** The cluster's admin. */
    kube,
    /** An operator's client of every service. No wire stops its calls, and it waits out a restart. */
    paddock: clients[0]!,
    /** That one, and others like it that turn to another replica first. */
    clients,
    /** What makes the `paddock` command that same client. */
    env: envFor(0),
    /** What `subscribe` needs. */
    natsAccess: {
      natsUrl: `tls://${encodeURIComponent(natsToken)}@${await open("nats")}`,
      natsCaFile: caFile,
    },
    /** Its first replica. */
    service: (name: ServiceName) => pods.replicas(name)[0]!,
    start,
    kill: (...some: ServiceName[]) => Promise.all(processes(some).map((one) => one.kill())),
    /** What the services logged of powers that their accounts lack. They outlive many a refusal. */
    refusals: () =>
      processes(names)
        .flatMap((one) => one.log().split("\n"))
        .filter((line) => OWN_ACCOUNT_REFUSED.test(line)),
  };
}

function databaseSecret(url: string) {
  const inCluster = Object.assign(new URL(url), { hostname: POSTGRES_HOST });
  const data = { url: Buffer.from(inCluster.href).toString("base64") };
  const metadata = { name: DATABASE_SECRET, namespace: NAMESPACE };
  return { apiVersion: "v1", kind: "Secret", metadata, data };
}
