import type * as api from "@paddock/api/capacity";
import { durationToMs } from "@paddock/api/common";
import { formatVector, matchesSelector, parseSelector, SelectorError } from "@paddock/resources";
import { invalidField } from "@paddock/runtime/errors";
import { freeOn } from "../amounts.ts";
import { INSTANCE_TYPE_LABEL } from "../names.ts";
import type { NodeClass } from "../node-class.ts";
import { isIdle } from "../placement/index.ts";
import { classifyPod, type PodClass } from "../pod-class.ts";
import type { PoolSnapshot } from "../pool-snapshot.ts";
import type { ClusterNode, PodRecord } from "../records.ts";
import type { Snapshot } from "../snapshot.ts";
import { nodeEtag } from "./etags.ts";
import { pageInOrder, pageOf } from "./pages.ts";
import { freshnessOf, type Holds, type View } from "./view.ts";

export const NODE_CLASS_MESSAGES: Readonly<
  Record<NodeClass, { nodeClass: api.NodeClass; lifecycle: api.Lifecycle }>
> = {
  active: { nodeClass: "NODE_CLASS_ACTIVE", lifecycle: "LIFECYCLE_SCHEDULABLE" },
  bootstrapping: { nodeClass: "NODE_CLASS_BOOTSTRAPPING", lifecycle: "LIFECYCLE_COMING_UP" },
  cordoned: { nodeClass: "NODE_CLASS_CORDONED", lifecycle: "LIFECYCLE_UNSCHEDULABLE" },
  broken: { nodeClass: "NODE_CLASS_BROKEN", lifecycle: "LIFECYCLE_UNSCHEDULABLE" },
  leaving: { nodeClass: "NODE_CLASS_LEAVING", lifecycle: "LIFECYCLE_COMING_DOWN" },
  excluded: { nodeClass: "NODE_CLASS_EXCLUDED", lifecycle: "LIFECYCLE_UNSPECIFIED" },
};

const POD_CLASSES: Readonly<Record<PodClass, api.PodClass>> = {
  scheduled: "POD_CLASS_SCHEDULED",
  queuedYoung: "POD_CLASS_QUEUED_YOUNG",
  queuedOld: "POD_CLASS_QUEUED_OLD",
  finished: "POD_CLASS_FINISHED",
  withdrawn: "POD_CLASS_WITHDRAWN",
};

export function listNodes(view: View, request: api.ListNodesRequest): api.ListNodesResponse {
  const { snapshot } = view;
  const { pool, classes } = request;
  const selector = parseSelector(request.selector);
  if (selector instanceof SelectorError) throw invalidField("selector", selector.message);
  const only = pool === "" ? undefined : snapshot.pool(pool);
  const filter = { pool, classes, selector: request.selector };
  const { items, nextPageToken } = pageInOrder(request, filter, {
    after: (name) => snapshot.cluster.nodesAfter(name),
    isWanted: (node) =>
      (!only || snapshot.poolOf(node) === only) &&
      matchesSelector(selector, node.labels) &&
      (classes.length === 0 ||
        classes.includes(NODE_CLASS_MESSAGES[snapshot.classOf(node)].nodeClass)),
    keyOf: ({ name }) => name,
  });
  return {
    nodes: items.map((node) => nodeMessage(snapshot, node, view.holdsOn(node))),
    nextPageToken,
    cursor: view.cursor,
    freshness: freshnessOf(view),
  };
}

export function getNode(view: View, { name }: api.GetNodeRequest): api.GetNodeResponse {
  const node = view.snapshot.node(name);
  return {
    node: nodeMessage(view.snapshot, node, view.holdsOn(node)),
    freshness: freshnessOf(view),
  };
}

export function listPods(view: View, request: api.ListPodsRequest): api.ListPodsResponse {
  const { snapshot } = view;
  const { pool, node, classes, youngThreshold } = request;
  const youngMs = youngThreshold ? durationToMs(youngThreshold) : snapshot.podYoungMs;
  const classOf = (pod: PodRecord): api.PodClass =>
    POD_CLASSES[classifyPod(pod, snapshot.nowMs, youngMs)];
  const isInPool = pool === "" ? () => true : membership(snapshot.pool(pool));
  // A node knows its unfinished pods, which spares a pass over the whole cluster's.
  const unfinishedOnly = classes.length > 0 && !classes.includes("POD_CLASS_FINISHED");
  const onNode = unfinishedOnly ? snapshot.cluster.nodes.get(node)?.pods : undefined;
  const isWanted = (pod: PodRecord): boolean =>
    (node === "" || pod.nodeName === node) &&
    (classes.length === 0 || classes.includes(classOf(pod))) &&
    isInPool(pod);
  const filter = { pool, node, classes, youngMs };
  const keyOf = ({ key }: PodRecord): string => key;
  const after = (key: string | undefined) => snapshot.cluster.podsAfter(key);
  const { items, nextPageToken } = onNode
    ? pageOf(request, filter, [...onNode].filter(isWanted), keyOf)
    : pageInOrder(request, filter, { after, isWanted, keyOf });
  return {
    pods: items.map((pod) => podMessage(pod, classOf(pod))),
    nextPageToken,
    freshness: freshnessOf(view),
  };
}

export function nodeMessage(snapshot: Snapshot, node: ClusterNode, holds: Holds): api.Node {
  const state = snapshot.stateOf(node);
  const { nodeClass, lifecycle } = NODE_CLASS_MESSAGES[state.class];
  return {
    name: node.name,
    uid: node.uid,
    pool: snapshot.poolOf(node).name,
    nodeClass,
    classReason: state.reason,
    lifecycle,
    labels: node.labels,
    taints: node.taints.map(({ key, value, effect }) => ({ key, value, effect })),
    cordoned: node.unschedulable,
    ready: node.ready,
    machineType: node.labels[INSTANCE_TYPE_LABEL] ?? "",
    allocatable: formatVector(node.allocatable),
    requested: formatVector(node.used),
    free: formatVector(freeOn(node)),
    podCount: node.pods.size,
    idle: isIdle(node),
    createTime: dateOf(node.createdAtMs),
    etag: nodeEtag(node),
    pinnedFor: holds.pinnedFor,
    draining: holds.draining,
  };
}

function membership(pool: PoolSnapshot): (pod: PodRecord) => boolean {
  const nodes = new Set(pool.nodes.map(({ name }) => name));
  // Finding these takes a pass over every pod, and most pages have none.
  let unbound: Set<PodRecord> | undefined;
  return (pod) => {
    if (pod.nodeName !== "") return nodes.has(pod.nodeName);
    unbound ??= new Set([...pool.queued, ...pool.podsIn("withdrawn"), ...pool.podsIn("finished")]);
    return unbound.has(pod);
  };
}

function podMessage(pod: PodRecord, podClass: api.PodClass): api.Pod {
  return {
    namespace: pod.namespace,
    name: pod.name,
    podClass,
    node: pod.nodeName,
    requests: formatVector(pod.request),
    preemptible: pod.preemptible,
    pools: [...pod.pools],
    reservation: pod.capacityGroup,
    owner: pod.owner ? `${pod.owner.kind}/${pod.owner.name}` : "",
    createTime: dateOf(pod.createdAtMs),
  };
}

function dateOf(timeMs: number): Date | undefined {
  return timeMs === 0 ? undefined : new Date(timeMs);
}
