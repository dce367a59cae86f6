// The cluster's side of what is stored: labels, annotations, taints and objects of the services' own.
import { readFileSync } from "node:fs";
import { request } from "node:https";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { connect, type KubeClient, type KubeObject, refOf } from "@paddock/kube";
import { cleanUp, type TestCluster } from "@paddock/testing";

const HNC = "hnc.x-k8s.io/v1alpha2";

/** By the prefix of their keys in etcd. */
const KINDS = {
  minions: { apiVersion: "v1", kind: "Node" },
  namespaces: { apiVersion: "v1", kind: "Namespace" },
  pods: { apiVersion: "v1", kind: "Pod" },
  configmaps: { apiVersion: "v1", kind: "ConfigMap" },
  secrets: { apiVersion: "v1", kind: "Secret" },
  resourcequotas: { apiVersion: "v1", kind: "ResourceQuota" },
  deployments: { apiVersion: "apps/v1", kind: "Deployment" },
  "hnc.x-k8s.io/hierarchicalresourcequotas": { apiVersion: HNC, kind: "HierarchicalResourceQuota" },
  "hnc.x-k8s.io/hierarchyconfigurations": { apiVersion: HNC, kind: "HierarchyConfiguration" },
  "hnc.x-k8s.io/subnamespaceanchors": { apiVersion: HNC, kind: "SubnamespaceAnchor" },
};

/** The API server's certificates and the key of quota's webhook are in these namespaces. */
const HOLD_KEYS = ["kube-system", "paddock-system"];

/** By their keys in etcd. */
export type Objects = Record<string, KubeObject>;

/** Connects, and lets the recorded callers do anything in the cluster. */
export async function enter(cluster: TestCluster): Promise<KubeClient> {
  const kube = await connect({ kubeconfig: cluster.kubeconfigPath });
  cleanUp(() => kube.close());
  const binding = {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "ClusterRoleBinding",
    metadata: { name: "recorded-callers" },
    roleRef: { kind: "ClusterRole", name: "cluster-admin" },
    subjects: [
      { kind: "Group", name: "platform" },
      { kind: "ServiceAccount", namespace: "default", name: "lease-steps" },
    ],
  };
  await kube.create(refOf(binding), binding);
  return kube;
}

export async function saveObjects(kube: KubeClient): Promise<Objects> {
  const objects: Objects = {};
  for (const [prefix, type] of Object.entries(KINDS)) {
    for (const item of (await kube.list(type)).items) {
      const { resourceVersion: _, ...metadata } = item.metadata;
      if (HOLD_KEYS.includes(metadata.namespace)) continue;
      const key = ["/registry", prefix, metadata.namespace, metadata.name].filter(Boolean);
      objects[key.join("/")] = { ...type, ...item, metadata };
    }
  }
  return objects;
}

/**
 * Makes these the cluster's only objects of their kinds. They go straight to the test cluster's
 * etcd, as in a restore of it: the stores know objects by UID, and the API server would assign new ones.
 */
export async function loadObjects(cluster: TestCluster, objects: Objects): Promise<void> {
  const base64 = (plain: string) => Buffer.from(plain).toString("base64");
  for (const prefix of Object.keys(KINDS)) {
    const [key, end] = [`/registry/${prefix}/`, `/registry/${prefix}0`];
    await callEtcd(cluster, "deleterange", { key: base64(key), range_end: base64(end) });
  }
  for (const [key, object] of Object.entries(objects)) {
    await callEtcd(cluster, "put", { key: base64(key), value: base64(JSON.stringify(object)) });
  }
}

function callEtcd({ url, kubeconfigPath }: TestCluster, method: string, body: object) {
  const pem = (name: string) => readFileSync(join(dirname(kubeconfigPath), "pki", name));
  const tls = { ca: pem("etcd-ca.crt"), cert: pem("etcd.crt"), key: pem("etcd.key") };
  const etcd = new URL(`/v3/kv/${method}`, url);
  etcd.port = `${Number(etcd.port) + 1}`;
  return new Promise<void>((resolve, reject) => {
    const call = request(etcd, { method: "POST", ...tls }, (response) => {
      const settle = (said) => (response.statusCode === 200 ? resolve() : reject(new Error(said)));
      text(response).then(settle, reject);
    });
    call.on("error", reject).end(JSON.stringify(body));
  });
}
