import { connect, type QuotaClient } from "@paddock/client";
import type { Cluster } from "@paddock/sandbox";
import { ApiClient } from "../shared/api-client.ts";
import { PADDOCK, type Server, type Stage, until } from "../shared/stage.ts";

export const PARENT_LABEL = "example.com/parent";

export interface Arena {
  readonly cluster: Cluster;
  readonly api: ApiClient;
  readonly server: Server;
  readonly quota: QuotaClient;
}

export function apiOf(stage: Stage, cluster: Cluster): ApiClient {
  const api = new ApiClient(cluster);
  stage.defer(() => api.close());
  return api;
}

export async function startQuota(
  stage: Stage,
  cluster: Cluster,
  podSingletons: boolean,
): Promise<Arena> {
  const server = await stage.server([
    PADDOCK,
    "serve",
    "quota",
    `--kubeconfig=${cluster.kubeconfigPath}`,
    `--data-dir=${await stage.folder()}`,
    `--quota-pod-singletons=${podSingletons}`,
    `--quota-parent-label=${PARENT_LABEL}`,
    "--quota-install-crds",
    "--quota-register-webhooks",
    "--log-level=warn",
  ]);
  const paddock = connect({ server: `127.0.0.1:${server.port}` });
  stage.defer(() => paddock.close());
  return { cluster, api: apiOf(stage, cluster), server, quota: paddock.quota };
}

export function createNamespace(api: ApiClient, name: string, parent?: string): Promise<string> {
  return api.create("/api/v1/namespaces", {
    metadata: { name, labels: parent && { [PARENT_LABEL]: parent } },
  });
}

/** A new root with a quota, which is in force when this resolves. */
export async function createTree(
  arena: Arena,
  root: string,
  hard: Record<string, string>,
): Promise<void> {
  await createNamespace(arena.api, root);
  await untilKnown(arena, root);
  await arena.quota.setQuota({ namespace: root, name: "limit", hard });
  await untilLimited(arena, root);
}

async function untilKnown({ quota }: Arena, namespace: string): Promise<void> {
  await until(namespace, () =>
    quota.getUsage({ namespace }).then(
      () => true,
      () => false,
    ),
  );
}

export async function untilLimited({ quota }: Arena, namespace: string): Promise<void> {
  await until(`${namespace} to be limited`, async () => {
    const usage = await quota.getUsage({ namespace }).catch(() => undefined);
    return usage?.namespace?.state === "NAMESPACE_STATE_LIMITED";
  });
}

export function createPod(api: ApiClient, namespace: string): Promise<string> {
  const resources = { requests: { cpu: "100m", memory: "64Mi" } };
  const spec = { containers: [{ name: "main", image: "example.com/app", resources }] };
  return api.create(`/api/v1/namespaces/${namespace}/pods`, {
    metadata: { generateName: "pod-" },
    spec,
  });
}
