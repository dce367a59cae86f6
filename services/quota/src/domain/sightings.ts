import type { ObjectMeta } from "@paddock/kube/objects";
import { fieldsOf, parseVector, type PodLike, ResourceError } from "@paddock/resources";
import type { Sighting } from "./charging.ts";
import type { ResourceQuota } from "./hierarchy/objects.ts";
import { podCost } from "./pods.ts";
import { resourceKind, toAmounts } from "./resources.ts";
import { objectsOf } from "./rows.ts";

export interface Pod extends PodLike {
  readonly metadata: ObjectMeta;
}

/** Throws a `ResourceError` for a pod that cannot be read. */
export function sightPod(pod: Pod, nowMs: number): Sighting {
  const { uid: key, namespace = "", name, resourceVersion: version = "" } = pod.metadata;
  if (!key) throw new ResourceError("metadata.uid", "is required");
  const { usage, traits } = podCost(pod, nowMs);
  return { key, namespace, name, traits, amounts: toAmounts(usage), version };
}

/** A pod that is already stored counts as a pod, even if its resources are beyond reading. */
export function sightStoredPod(pod: Pod, nowMs: number): Sighting {
  try {
    return sightPod(pod, nowMs);
  } catch (error) {
    if (!(error instanceof ResourceError)) throw error;
    return sightPod({ metadata: pod.metadata }, nowMs);
  }
}

/** Pods are charged one by one, so a singleton's count of them is left out. */
export function sightSingleton({ metadata, status }: ResourceQuota): Sighting {
  const { key, namespace, name } = objectsOf(metadata.namespace ?? "");
  const used = Object.entries(fieldsOf(status?.used, "status.used"));
  const ofObjects = used.filter(([resource]) => resourceKind(resource) === "object");
  const amounts = toAmounts(parseVector(Object.fromEntries(ofObjects), "status.used"));
  return { key, namespace, name, amounts, version: metadata.resourceVersion ?? "" };
}
