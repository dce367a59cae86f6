// What a manifest would be charged if it were created now.
import { dig, type JsonObject, listAt, objectAt, textAt } from "@paddock/kube/json";
import {
  matchesNodeAffinity,
  nodeAffinityOf,
  type NodeIdentity,
  parseVector,
  ResourceError,
  scaleVector,
  sumVectors,
  type Taint,
  tolerationsOf,
  UNIT,
  untoleratedTaint,
  type Vector,
  workloadOf,
  type WorkloadPod,
} from "@paddock/resources";
import type { Wish } from "./checking.ts";
import { ANCHOR, CONFIGURATION, NAMESPACE } from "./hierarchy/names.ts";

export interface Node extends NodeIdentity {
  readonly taints: readonly Taint[];
}

/** What the API server and the controllers would add to a manifest. */
export interface Surroundings {
  readonly namespace: string;
  /** Such as `deployments.apps`. Undefined if the cluster has no such kind in namespaces. */
  readonly resource: string | undefined;
  readonly limitRanges: readonly unknown[];
  readonly defaultPriorityClass: string;
  readonly nodes: readonly Node[];
}

const MOST_REPLICAS = 2 ** 31 - 1;

const COUNTED_BY_NAME = new Set([
  "configmaps",
  "persistentvolumeclaims",
  "replicationcontrollers",
  "resourcequotas",
  "secrets",
  "services",
]);

/** Throws a `ResourceError` for a manifest that cannot be read. */
export function wishOf(manifest: JsonObject, surroundings: Surroundings): Wish {
  const { namespace, resource, nodes } = surroundings;
  const usage = resource === undefined ? new Map() : objectUsage(resource, manifest);
  const workload = workloadOf(manifest);
  if (!workload || workload.kind === "PodTemplate") return { namespace, usage };

  const pod = withDefaults(workload.pod, surroundings);
  const count = workload.replicas ?? nodesFor(pod, nodes);
  if (count > MOST_REPLICAS) throw new ResourceError("spec", `asks for over ${MOST_REPLICAS} pods`);
  const volumes = listAt(manifest, "spec", "volumeClaimTemplates").map((claim) =>
    scaleVector(objectUsage("persistentvolumeclaims", claim), count),
  );
  return { namespace, usage: sumVectors([usage, ...volumes]), pods: { pod, count } };
}

/** The namespaces that manifests would create, each with its parent or an empty name. */
export function plannedNamespaces(
  manifests: readonly { kind: string; namespace: string; name: string; object: JsonObject }[],
  parentLabel: string | undefined,
): Map<string, string> {
  const planned = new Map<string, string>();
  const ofKind = ({ kind }: { kind: string }) => manifests.filter((each) => each.kind === kind);
  for (const { name, object } of ofKind(NAMESPACE)) {
    planned.set(name, parentLabel ? textAt(object, "metadata", "labels", parentLabel) : "");
  }
  for (const { namespace, object } of ofKind(CONFIGURATION)) {
    const parent = textAt(object, "spec", "parent");
    if (parent && planned.has(namespace)) planned.set(namespace, parent);
  }
  for (const { name, namespace } of ofKind(ANCHOR)) planned.set(name, namespace);
  planned.delete("");
  return planned;
}

function objectUsage(resource: string, object: unknown): Vector {
  const usage = new Map<string, bigint>();
  // A pod's own cost includes its count.
  if (resource !== "pods") usage.set(`count/${resource}`, UNIT);
  if (COUNTED_BY_NAME.has(resource)) usage.set(resource, UNIT);
  if (resource === "services") {
    if (textAt(object, "spec", "type") === "LoadBalancer")
      usage.set("services.loadbalancers", UNIT);
    usage.set("services.nodeports", BigInt(nodePortsOf(objectAt(object, "spec"))) * UNIT);
  }
  if (resource === "persistentvolumeclaims") {
    const requests = dig(object, "spec", "resources", "requests");
    const storage = parseVector(requests, "spec.resources.requests").get("storage") ?? 0n;
    usage.set("requests.storage", storage);
    const storageClass = textAt(object, "spec", "storageClassName");
    const prefix = `${storageClass}.storageclass.storage.k8s.io/`;
    if (storageClass) usage.set(`${prefix}requests.storage`, storage).set(prefix + resource, UNIT);
  }
  return usage;
}

function nodePortsOf(spec: JsonObject): number {
  if (spec.type !== "NodePort" && spec.type !== "LoadBalancer") return 0;
  const onlyNamed = spec.type === "LoadBalancer" && spec.allocateLoadBalancerNodePorts === false;
  return listAt(spec, "ports").filter((port) => !onlyNamed || dig(port, "nodePort")).length;
}

function withDefaults(pod: WorkloadPod, surroundings: Surroundings): WorkloadPod {
  const ranges = surroundings.limitRanges
    .flatMap((range) => listAt(range, "spec", "limits"))
    .filter((limit) => textAt(limit, "type") === "Container");
  const filled = (container: unknown, side: string, field: string): JsonObject => {
    const layers = [
      ...ranges.map((range) => objectAt(range, field)),
      objectAt(container, "resources", side),
    ];
    return Object.fromEntries(layers.flatMap((layer) => Object.entries(layer)));
  };
  const containers = (list: string) =>
    listAt(pod.spec, list).map((container) => ({
      ...objectAt(container),
      resources: {
        requests: filled(container, "requests", "defaultRequest"),
        limits: filled(container, "limits", "default"),
      },
    }));
  const spec = {
    ...pod.spec,
    containers: containers("containers"),
    initContainers: containers("initContainers"),
    priorityClassName: textAt(pod.spec, "priorityClassName") || surroundings.defaultPriorityClass,
  };
  return { ...pod, spec };
}

/** A DaemonSet's pods are made to tolerate what Kubernetes itself puts on a troubled node. */
function nodesFor({ spec }: WorkloadPod, nodes: readonly Node[]): number {
  const affinity = nodeAffinityOf(spec);
  const tolerations = tolerationsOf(spec.tolerations);
  return nodes.filter((node) => {
    const taints = node.taints.filter(({ key }) => !key.startsWith("node.kubernetes.io/"));
    return matchesNodeAffinity(affinity, node) && !untoleratedTaint(taints, tolerations);
  }).length;
}
