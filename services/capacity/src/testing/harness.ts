import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as api from "@paddock/api/capacity";
import { connect, type KubeObject, refOf } from "@paddock/kube";
import { cleanUp, tcpProxy, tempDir, type TestCluster } from "@paddock/testing";
import {
  grpcClient,
  type InProcessOptions,
  startInProcess,
  untilReady,
} from "@paddock/testing/services";
import { capacity } from "../index.ts";

/** Long enough for a machine that is busy with other work. */
export const PATIENT = { timeoutMs: 60_000 };

export interface CapacityOptions extends InProcessOptions {
  readonly token?: string;
  /** False to return before the cluster has been listed. */
  readonly ready?: boolean;
}

/** The service, in this process and in a hurry, until the test ends. */
export async function startCapacity(
  { kubeconfigPath: kubeconfig }: Pick<TestCluster, "kubeconfigPath">,
  { flags, ready = true, token, ...rest }: CapacityOptions = {},
) {
  const running = await startInProcess([capacity], {
    ...rest,
    flags: { kubeconfig, capacityInterval: "250ms", capacitySettle: "50ms", ...flags },
  });
  const clientWith = (bearer: string | undefined) =>
    grpcClient(api.CapacityServiceDefinition, running.address, bearer);
  const client = clientWith(token);
  if (ready) await untilReady(running.portBase);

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
    ...running,
    client,
    clientWith,
    events,
    admin: (path: string) => fetch(new URL(path, running.admin)),
    pool: async (name: string) => (await client.getPool({ name })).pool,
    node: async (name: string) => (await client.getNode({ name })).node,
    sizing: async (pool: string) => (await client.getSizing({ pool })).sizing,
    resizes: async (pool: string) => (await events(pool)).flatMap(({ resize }) => resize ?? []),
  };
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
