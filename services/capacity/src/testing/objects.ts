import type { KubeObject } from "@paddock/kube";

export const POOL_LABEL = "karpenter.sh/nodepool";
export const MACHINE = { apiVersion: "cluster.x-k8s.io/v1beta2", kind: "Machine" };
const TITUS_GROUP = "config.com.netflix.titus";

export function node(name: string, labels: Record<string, string> = {}, cpu = "8"): KubeObject {
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: { name, labels },
    status: { capacity: { cpu } },
  };
}

export function pod(
  name: string,
  cpu: string,
  spec: object = {},
  namespace = "default",
): KubeObject {
  const containers = [{ name: "main", image: "none", resources: { requests: { cpu } } }];
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, namespace },
    spec: { containers, restartPolicy: "Never", ...spec },
  };
}

export function inPool(pool: string): object {
  return { nodeSelector: { [POOL_LABEL]: pool } };
}

export function deployment(
  name: string,
  replicas: number,
  template: KubeObject,
  spec = {},
): KubeObject {
  const labels = { app: name };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, namespace: "default" },
    spec: {
      replicas,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: { ...(template.spec as object), restartPolicy: "Always" },
      },
      ...spec,
    },
  };
}

/** Its nodes have 8 CPUs, and form the pool of its name. */
export function machineDeployment(name: string, replicas: number, bootTime = "0s"): KubeObject {
  const template = {
    metadata: { annotations: { "paddock.dev/boot-time": bootTime } },
    spec: { node: { metadata: { labels: { [POOL_LABEL]: name } } } },
  };
  return {
    ...MACHINE,
    kind: "MachineDeployment",
    metadata: { name, namespace: "default" },
    spec: { replicas, template },
  };
}

export function targetOf({ apiVersion, kind, metadata: { namespace, name } }: KubeObject) {
  return { apiVersion, kind, namespace, name };
}

export function titus(kind: string, name: string, spec: object): KubeObject {
  return { apiVersion: `${TITUS_GROUP}/v1`, kind, metadata: { name, namespace: "default" }, spec };
}

export function titusDefinition(kind: string): KubeObject {
  const plural = `${kind.toLowerCase()}s`;
  const openAPIV3Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${TITUS_GROUP}` },
    spec: {
      group: TITUS_GROUP,
      scope: "Namespaced",
      names: { kind, plural },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}

/** The role that docs/capacity-scaling.md gives, with `more` for the targets. */
export function role(
  user: string,
  ...more: [group: string, resource: string, ...verbs: string[]][]
) {
  const apiVersion = "rbac.authorization.k8s.io/v1";
  const rules = [
    { apiGroups: [""], resources: ["nodes"], verbs: ["get", "list", "watch", "patch"] },
    { apiGroups: [""], resources: ["pods", "namespaces"], verbs: ["list", "watch"] },
    { apiGroups: ["apps"], resources: ["daemonsets"], verbs: ["list", "watch"] },
    ...more.map(([group, resource, ...verbs]) => ({
      apiGroups: [group],
      resources: [resource],
      verbs,
    })),
  ];
  const metadata = { name: user };
  return [
    { apiVersion, kind: "ClusterRole", metadata, rules },
    {
      apiVersion,
      kind: "ClusterRoleBinding",
      metadata,
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: user },
      subjects: [{ kind: "User", name: user }],
    },
  ];
}
