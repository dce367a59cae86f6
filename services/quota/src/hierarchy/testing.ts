import { connect, isKubeError, type KubeClient, type KubeObject, refOf } from "@paddock/kube";
import { type RunningProcess, startServices } from "@paddock/runtime";
import { cleanUp, eventually, freePortBase, tempDir, testCluster } from "@paddock/testing";
import { untilReady } from "@paddock/testing/services";
import {
  ANCHOR,
  CONFIGURATION,
  HRQ,
  NAMESPACE,
  RESOURCE_QUOTA,
  SINGLETON_NAME,
} from "../domain/hierarchy/names.ts";
import type { Configuration, Hrq, Quantities, ResourceQuota } from "../domain/hierarchy/objects.ts";
import { quota } from "../index.ts";
import { MUTATING, VALIDATING } from "../webhook/configurations.ts";
import { createSubnamespace, moveNamespace, setQuota } from "./writes.ts";

type Flags = Record<string, string | boolean>;

export const PARENT_LABEL = "accurate.cybozu.com/parent";

/** Waits for as long as a busy machine may take to delete a namespace. */
export const soon = <T>(check: () => T | Promise<T>) => eventually(check, { timeoutMs: 60_000 });

/** `ok`, or the status and message of the refusal. */
export async function outcome(write: Promise<unknown>): Promise<string> {
  try {
    await write;
    return "ok";
  } catch (error) {
    if (!isKubeError(error)) throw error;
    return `${error.status} ${error.message}`;
  }
}

export const refs = {
  namespace: (name: string) => ({ ...NAMESPACE, name }),
  quota: (namespace: string) => ({ ...HRQ, namespace, name: "budget" }),
  configuration: (namespace: string) => ({ ...CONFIGURATION, namespace, name: "hierarchy" }),
  anchor: (namespace: string, name: string) => ({ ...ANCHOR, namespace, name }),
  singleton: (namespace: string) => ({ ...RESOURCE_QUOTA, namespace, name: SINGLETON_NAME }),
};

/** A cluster, and a quota service on it that a test can stop and start with other flags. */
export async function hierarchySite() {
  const cluster = await testCluster({ controllerManager: true });
  const kube = await connect({ kubeconfig: cluster.kubeconfigPath });
  cleanUp(() => kube.close());
  const [portBase, dataDir] = [await freePortBase(), tempDir()];
  let running: RunningProcess | undefined;
  const stop = async () => running?.stop();
  cleanUp(stop);

  const launch = async (flags: Flags = {}) => {
    await stop();
    running = await startServices([quota], {
      env: {},
      flags: {
        kubeconfig: cluster.kubeconfigPath,
        portBase: `${portBase}`,
        dataDir,
        logLevel: "error",
        quotaInstallCrds: true,
        quotaRegisterWebhooks: true,
        quotaParentLabel: PARENT_LABEL,
        ...flags,
      },
    });
  };
  const readiness = async () => (await fetch(`${running?.addresses.admin}/readyz`)).text();
  const start = async (flags?: Flags) => {
    await launch(flags);
    await untilReady(portBase);
    // The API server learns of a registration by a watch of its own.
    await soon(async () => {
      const probe = { namespace: "default", name: "probe", hard: { pods: "-1" } };
      const answer = await outcome(setQuota(kube, probe, { dryRun: true }));
      if (!answer.startsWith("422")) throw new Error(answer);
    });
  };
  const unregister = () => Promise.all([kube.delete(VALIDATING), kube.delete(MUTATING)]);
  return { cluster, kube, launch, readiness, start, stop, unregister, ...objects(kube) };
}

function objects(kube: KubeClient) {
  const create = (object: KubeObject, client = kube) => client.create(refOf(object), object);
  const namespace = (name: string, metadata = {}, client = kube) =>
    create({ ...NAMESPACE, metadata: { name, ...metadata } }, client);
  const labels = async (name: string) =>
    (await kube.get(refs.namespace(name))).metadata.labels ?? {};
  const statusOf = async (name: string) => (await kube.get<Hrq>(refs.quota(name))).status;
  let pods = 0;
  return {
    create,
    namespace,
    labels,
    statusOf,
    singleton: (name: string) => kube.find<ResourceQuota>(refs.singleton(name)),
    reasons: async (name: string) => {
      const found = await kube.find<Configuration>(refs.configuration(name));
      return found?.status?.conditions?.map(({ reason }) => reason) ?? [];
    },
    pod: (namespace: string, name = `pod-${++pods}`) => {
      const spec = { containers: [{ name: "main", image: "pause" }] };
      return outcome(
        create({ apiVersion: "v1", kind: "Pod", metadata: { namespace, name }, spec }),
      );
    },

    /** From words such as `org`, `team<org` (a child) and `dev<<team` (a subnamespace). */
    async tree(words: string) {
      for (const word of words.split(" ")) {
        const [name = "", parent] = word.split(/<+/);
        if (parent && word.includes("<<")) await createSubnamespace(kube, { name, parent });
        else await namespace(name);
        if (parent && !word.includes("<<")) await moveNamespace(kube, { name, parent });
        await soon(async () => {
          const label = `${parent ?? name}.tree.hnc.x-k8s.io/depth`;
          if (!(label in (await labels(name)))) throw new Error(`${name} has no ${label}`);
        });
      }
    },

    /** Sets the quota `budget`, and waits until its status says that it is in force. */
    async limit(namespace: string, hard: Record<string, string>) {
      await setQuota(kube, { namespace, name: "budget", hard });
      await soon(async () => {
        const reported: Quantities = (await statusOf(namespace))?.hard ?? {};
        const late = Object.keys(hard).find((key) => reported[key] !== hard[key]);
        if (late) throw new Error(`the limit on ${late} is not in force`);
      });
    },

    /** Lets a user do anything to some resources in one namespace, and gives that user's client. */
    async grant(user: string, namespace: string, resources: string[]) {
      const [apiGroup, metadata] = ["rbac.authorization.k8s.io", { namespace, name: user }];
      const apiVersion = `${apiGroup}/v1`;
      const rules = [{ apiGroups: ["", "hnc.x-k8s.io"], resources, verbs: ["*"] }];
      await create({ apiVersion, kind: "Role", metadata, rules });
      const roleRef = { apiGroup, kind: "Role", name: user };
      await create({
        apiVersion,
        kind: "RoleBinding",
        metadata,
        roleRef,
        subjects: [{ apiGroup, kind: "User", name: user }],
      });
      const client = kube.as({ user });
      const review = { apiVersion: "authorization.k8s.io/v1", kind: "SelfSubjectAccessReview" };
      const group = resources[0] === "namespaces" ? "" : "hnc.x-k8s.io";
      const spec = {
        resourceAttributes: { namespace, group, resource: resources[0], verb: "update" },
      };
      await soon(async () => {
        const { status } = await client.create<{ status: { allowed: boolean } }>(review, {
          ...review,
          spec,
        });
        if (!status.allowed) throw new Error("the binding has not taken effect");
      });
      return client;
    },
  };
}
