import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openAuthority } from "@paddock/access";
import * as api from "@paddock/api/capacity";
import { connect, type KubeObject, refOf } from "@paddock/kube";
import { type StartOptions, startServices } from "@paddock/runtime";
import {
  cleanUp,
  eventually,
  freePortBase,
  tcpProxy,
  tempDir,
  type TestCluster,
} from "@paddock/testing";
import { createChannel, createClientFactory, Metadata } from "nice-grpc";
import { errorDetailsClientMiddleware, RichClientError } from "nice-grpc-error-details";
import { capacity } from "../index.ts";

/** Long enough for a machine that is busy with other work. */
export const PATIENT = { timeoutMs: 60_000 };

export interface ServeOptions extends Pick<StartOptions, "clock"> {
  readonly flags?: Record<string, string>;
  readonly token?: string;
  /** Return before the cluster has been listed. */
  readonly unready?: boolean;
}

/** The service, in this process and in a hurry, until the test ends. */
export async function serve(
  { kubeconfigPath }: Pick<TestCluster, "kubeconfigPath">,
  { flags, clock, unready, token }: ServeOptions = {},
) {
  const logs: string[] = [];
  const dataDir = flags?.dataDir ?? tempDir();
  const running = await startServices([capacity], {
    env: {},
    openAuthority,
    clock,
    logDestination: { write: (line) => logs.push(line) },
    flags: {
      portBase: `${await freePortBase()}`,
      kubeconfig: kubeconfigPath,
      capacityInterval: "250ms",
      capacitySettle: "50ms",
      dataDir,
      ...flags,
    },
  });
  const stop = () => running.stop();
  cleanUp(stop);
  const channel = createChannel(running.addresses.grpc, undefined, { "grpc.enable_http_proxy": 0 });
  cleanUp(() => channel.close());
  const clientWith = (bearer: string | undefined) =>
    createClientFactory()
      .use(errorDetailsClientMiddleware)
      .create(api.CapacityServiceDefinition, channel, {
        "*": { metadata: Metadata(bearer ? { authorization: `Bearer ${bearer}` } : {}) },
      });
  const client = clientWith(token);
  if (!unready) await eventually(() => client.listPools({ pageSize: 1 }), PATIENT);

  /** Every event so far whose subject passes, each with its type cut short. */
  async function events(subject: string | RegExp) {
    const { cursor: last } = await client.listClaims({ pageSize: 1 });
    const found = [];
    for await (const { cursor, metadata, event } of client.watch({ cursor: "earliest" })) {
      const passes = (text: string) =>
        typeof subject === "string" ? text === subject : subject.test(text);
      if (metadata && event && passes(metadata.subject)) {
        found.push({
          ...event,
          ...metadata,
          type: metadata.type.replace("paddock.capacity.v1.", ""),
        });
      }
      if (cursor === last) break;
    }
    return found;
  }

  return {
    client,
    clientWith,
    address: running.addresses.grpc,
    dataDir,
    logs,
    stop,
    events,
    admin: (path: string) => fetch(new URL(path, running.addresses.admin)),
    pool: async (name: string) => (await client.getPool({ name })).pool,
    node: async (name: string) => (await client.getNode({ name })).node,
    sizing: async (pool: string) => (await client.getSizing({ pool })).sizing,
    resizes: async (pool: string) => (await events(pool)).flatMap(({ resize }) => resize ?? []),
  };
}

/** The reason and message with which a call is refused. */
export async function refusal(call: Promise<unknown>) {
  const error = await call.catch((thrown: unknown) => thrown);
  if (!(error instanceof RichClientError)) throw new Error(`not refused: ${JSON.stringify(error)}`);
  const [info] = error.extra;
  return { reason: info && "reason" in info && info.reason, message: error.details };
}

/** The admin's hand in the cluster. */
export async function admin(cluster: TestCluster) {
  const kube = await connect({ kubeconfig: cluster.kubeconfigPath });
  cleanUp(() => kube.close());
  return {
    kube,
    async create(...objects: KubeObject[]): Promise<void> {
      for (const object of objects) await kube.create(refOf(object), object);
    },
    get: (object: KubeObject) => kube.get(refOf(object)),
    patch: (object: KubeObject, patch: object) => kube.patch(refOf(object), patch),
    remove: (object: KubeObject) => kube.delete(refOf(object), { gracePeriodSeconds: 0 }),
  };
}

/** The cluster behind a link that a test can cut. */
export async function behindProxy({ url, kubeconfigPath: direct }: TestCluster) {
  const proxy = await tcpProxy(Number(new URL(url).port));
  const server = `https://127.0.0.1:${proxy.port}`;
  const kubeconfigPath = join(tempDir(), "kubeconfig");
  writeFileSync(kubeconfigPath, readFileSync(direct, "utf8").replace(url, server));
  return { ...proxy, server, kubeconfigPath };
}
