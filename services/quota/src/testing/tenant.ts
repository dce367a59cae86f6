import { randomUUID } from "node:crypto";
import { connect, isKubeError, type KubeObject, refOf, type WriteOptions } from "@paddock/kube";
import { dig } from "@paddock/kube/json";
import { cleanUp, eventually, type TestCluster } from "@paddock/testing";
import { CONFIGURATION, HRQ, NAMESPACE } from "../domain/hierarchy/names.ts";
import type { Hrq, QuotaSpec } from "../domain/hierarchy/objects.ts";

const POD = { apiVersion: "v1", kind: "Pod" };
const PATIENCE = { timeoutMs: 60_000 };

export type Tenant = Awaited<ReturnType<typeof tenant>>;

export function pod(name: string, resources: object = {}, spec: object = {}): KubeObject {
  const containers = [{ name: "main", image: "none", resources }];
  return { ...POD, metadata: { name }, spec: { containers, ...spec } };
}

/** One test's namespaces, by short names, and the admin's hand in them. */
export async function tenant(cluster: Pick<TestCluster, "kubeconfigPath">) {
  const kube = await connect({ kubeconfig: cluster.kubeconfigPath, concurrency: 200 });
  cleanUp(() => kube.close());
  const prefix = `t${randomUUID().slice(0, 5)}-`;
  const ns = (short: string) => prefix + short;
  const made: string[] = [];

  const create = (short: string, object: KubeObject, options?: WriteOptions) => {
    const placed = { ...object, metadata: { ...object.metadata, namespace: ns(short) } };
    return kube.create(refOf(placed), placed, options);
  };
  /** "ok", or the refusal's status and message with the namespaces' short names. */
  const outcome = (write: Promise<unknown>) =>
    write.then(
      () => "ok",
      (error: unknown) => {
        if (!isKubeError(error)) throw error;
        return `${error.status} ${error.message.replaceAll(prefix, "")}`;
      },
    );
  const move = (short: string, parent: string) => {
    const metadata = { namespace: ns(short), name: "hierarchy" };
    const object = { ...CONFIGURATION, metadata, spec: { parent: ns(parent) } };
    return eventually(() => kube.apply(refOf(object), object, { force: true }), PATIENCE);
  };
  const quotaRef = (short: string, name: string) => ({ ...HRQ, namespace: ns(short), name });

  return {
    kube,
    ns,
    create,
    outcome,
    move,
    attempt: (...args: Parameters<typeof create>) => outcome(create(...args)),
    deletePod: (short: string, name: string) =>
      kube.delete({ ...POD, namespace: ns(short), name }, { gracePeriodSeconds: 0 }),

    /** Makes namespaces: each key's value is its parent, or "" for a root. */
    async tree(parents: Record<string, string>) {
      const entries = Object.entries(parents);
      const make = async ([short]: [string, string]) => {
        await kube.create(NAMESPACE, { ...NAMESPACE, metadata: { name: ns(short) } });
        made.push(ns(short));
        // A cluster with no controller manager makes none, and a pod needs one.
        const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default" } };
        await outcome(create(short, account));
      };
      await Promise.all(entries.map(make));
      await Promise.all(entries.filter(([, up]) => up).map(([short, up]) => move(short, up)));
    },

    /** Sets a quota, and waits until its status says that it is in force. */
    async limit(
      short: string,
      hard: Record<string, string>,
      scoping: QuotaSpec = {},
      name = "budget",
    ) {
      const ref = quotaRef(short, name);
      const object = {
        ...HRQ,
        metadata: { namespace: ns(short), name },
        spec: { hard, ...scoping },
      };
      await eventually(() => kube.apply(ref, object, { force: true }), PATIENCE);
      await eventually(async () => {
        const { status } = await kube.get<Hrq>(ref);
        const differs = Object.keys(hard).some((key) => dig(status, "hard", key) !== hard[key]);
        if (differs) throw new Error(`the quota's status is ${JSON.stringify(status)}`);
      }, PATIENCE);
    },

    async livePods() {
      const { items } = await kube.list(POD, { metadataOnly: true });
      return items.filter(({ metadata }) => made.includes(metadata.namespace ?? "")).length;
    },
  };
}
