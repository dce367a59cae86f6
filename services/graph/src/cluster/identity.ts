import { clusterUnavailable, isKubeError, type KubeClient } from "@paddock/kube";
import type { ClusterId } from "../domain/cluster-id.ts";

const KUBE_SYSTEM = { apiVersion: "v1", kind: "Namespace", name: "kube-system" };

const identities = new WeakMap<KubeClient, ClusterId>();

/** Asks with the service's own account, and only until the cluster has answered. */
export async function identify(cluster: KubeClient, signal: AbortSignal): Promise<ClusterId> {
  const known = identities.get(cluster);
  if (known) return known;
  const { server } = cluster;
  let uid: string | undefined;
  try {
    const namespace = await cluster.find(KUBE_SYSTEM, { signal, metadataOnly: true });
    // A new API server makes it a moment after it starts to serve.
    if (!namespace) return { server };
    uid = namespace.metadata.uid;
  } catch (error) {
    if (!isKubeError(error)) throw error;
    if (error.reason !== "Forbidden") throw clusterUnavailable(error.message);
  }
  identities.set(cluster, { uid, server });
  return { uid, server };
}
