import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, type KubeClient, refOf } from "@paddock/kube";
import { cleanUp, tempDir, type TestCluster } from "@paddock/testing";
import { httpClient } from "../http.ts";
import { serviceProcess } from "../service.ts";
import { containerOf, type PodOptions } from "./container.ts";
import { filesOf, isWorkload, named, NAMESPACE } from "./helm.ts";
import { planNetwork } from "./network.ts";

/** Longer than any soak, since no kubelet renews it. */
const TOKEN_SECONDS = 7 * 24 * 3600;
const ACCOUNT = { apiVersion: "v1", kind: "ServiceAccount", namespace: NAMESPACE };

export type Release = Awaited<ReturnType<typeof openRelease>>;

/** Applies all of a rendered release but its workloads, whose pods would take room on the nodes. */
export async function applyWithoutPods(cluster: TestCluster, objects): Promise<void> {
  const kube = await connect({ kubeconfig: cluster.kubeconfigPath });
  try {
    await applyIn(kube)({ apiVersion: "v1", kind: "Namespace", metadata: { name: NAMESPACE } });
    await Promise.all(objects.filter((object) => !isWorkload(object)).map(applyIn(kube)));
  } finally {
    kube.close();
  }
}

function applyIn(kube: KubeClient) {
  return (object) => kube.apply(refOf(object), object, { fieldManager: "test" });
}

/** For a release that is in the cluster: runs its pods as processes, and makes callers for them. */
export async function openRelease(cluster: TestCluster, objects) {
  const kube = await connect({ kubeconfig: cluster.kubeconfigPath });
  cleanUp(() => kube.close());
  const apply = applyIn(kube);

  const files = filesOf(named(objects, "Secret", "paddock-tls"));
  const tls = { ca: files["ca.crt"], cert: files["tls.crt"], key: files["tls.key"] };
  const caFile = join(tempDir(), "ca.crt");
  writeFileSync(caFile, tls.ca);
  const network = await planNetwork(objects, tls.cert);
  const request = httpClient(tls.ca);

  async function tokenFor(name: string, audience?: string): Promise<string> {
    const spec = { audiences: audience ? [audience] : [], expirationSeconds: TOKEN_SECONDS };
    const body = { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", spec };
    return (await kube.create({ ...ACCOUNT, name }, body, { subresource: "token" })).status.token;
  }

  return {
    /** The cluster's admin. */
    kube,
    tls,
    caFile,
    network,
    /** An HTTP request that trusts the release's authority. */
    request,

    /** Makes an account with these ClusterRoles, and gives its token for Paddock. */
    async caller(name: string, ...roles: string[]): Promise<string> {
      const { apiVersion, ...subject } = { ...ACCOUNT, name };
      await apply({ apiVersion, kind: subject.kind, metadata: { namespace: NAMESPACE, name } });
      for (const role of roles) {
        await apply({
          apiVersion: "rbac.authorization.k8s.io/v1",
          kind: "ClusterRoleBinding",
          metadata: { name: `${name}-is-${role}` },
          roleRef: { kind: "ClusterRole", name: role },
          subjects: [subject],
        });
      }
      return tokenFor(name, "paddock");
    },

    /** A workload's container, not yet started. */
    async pod(name: string, options: PodOptions & { readyWithinMs?: number } = {}) {
      const workload = objects.find((each) => isWorkload(each) && each.metadata.name === name);
      const site = { cluster, objects, network, tokenFor };
      return serviceProcess(
        await containerOf(workload, site, options),
        request,
        options.readyWithinMs,
      );
    },
  };
}
