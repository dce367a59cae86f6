import type { ObjectMeta } from "@paddock/kube/objects";
import { isMarkedPod } from "./checks/marked-pod.ts";
import type { Labels } from "./checks/types.ts";

/** As much of a Pod's JSON as is read. */
export interface PodObject {
  readonly metadata: ObjectMeta;
  readonly spec?: Parameters<typeof isMarkedPod>[0]["spec"] & { readonly nodeName?: string };
  readonly status?: { readonly phase?: string };
}

export interface Workload {
  readonly namespace: string;
  readonly kind: string;
  readonly name: string;
}

/** The little that is kept of every pod in the cluster. */
export interface PodMark {
  /** "" until it is scheduled. */
  readonly node: string;
  readonly marked: boolean;
  readonly isPaddock: boolean;
  readonly finished: boolean;
  readonly workload: Workload | undefined;
}

/** A pod that a drain has to see off. */
export interface DrainPod {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly labels: Labels;
  readonly finished: boolean;
  /** Set once it is terminating. The API server has added the grace already. */
  readonly goneByMs: number | undefined;
}

const MIRROR_ANNOTATION = "kubernetes.io/config.mirror";

export function markOf(pod: PodObject): PodMark {
  const { namespace = "", labels, ownerReferences } = pod.metadata;
  const owner = ownerReferences?.find(({ controller }) => controller) ?? ownerReferences?.[0];
  const finished = hasFinished(pod);
  return {
    node: pod.spec?.nodeName ?? "",
    marked: isMarkedPod(pod),
    isPaddock: !finished && labels?.["app.kubernetes.io/name"] === "paddock",
    finished,
    workload: owner && workloadOf(namespace, owner, labels?.["pod-template-hash"]),
  };
}

/** A Deployment names its ReplicaSets after itself, and labels their pods with the suffix. */
function workloadOf(
  namespace: string,
  { kind, name }: Omit<Workload, "namespace">,
  hash: string | undefined,
): Workload {
  if (kind !== "ReplicaSet" || !hash || !name.endsWith(`-${hash}`))
    return { namespace, kind, name };
  return { namespace, kind: "Deployment", name: name.slice(0, -hash.length - 1) };
}

/** Undefined for a mirror pod or a DaemonSet's, which would only come back. */
export function drainPodOf(pod: PodObject): DrainPod | undefined {
  const { name, namespace = "", uid = "", labels = {}, deletionTimestamp } = pod.metadata;
  if (pod.metadata.annotations?.[MIRROR_ANNOTATION] !== undefined) return undefined;
  if (pod.metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet")) return undefined;
  const goneByMs = deletionTimestamp ? Date.parse(deletionTimestamp) : undefined;
  return { namespace, name, uid, labels, finished: hasFinished(pod), goneByMs };
}

function hasFinished({ status }: PodObject): boolean {
  return status?.phase === "Succeeded" || status?.phase === "Failed";
}
