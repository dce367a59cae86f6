import { amountOf, formatVector, parseVector, UNIT, type Vector } from "@paddock/resources";
import type { Amounts } from "./rows.ts";

/** Who counts a resource: the pod webhook, Kubernetes through a singleton, or nobody but claims. */
export type ResourceKind = "pod" | "object" | "claim";

const BARE_REQUEST = /^(cpu|memory|ephemeral-storage|hugepages-[^/]+)$/;
const OF_PODS =
  /^((count\/)?pods|limits\.(cpu|memory|ephemeral-storage)|requests\.(cpu|memory|ephemeral-storage|hugepages-[^/]+|[^/]+\/.+))$/;
const OF_OBJECTS =
  /^(configmaps|persistentvolumeclaims|replicationcontrollers|resourcequotas|secrets|services(\.loadbalancers|\.nodeports)?|requests\.storage|count\/.+|.+\.(storageclass\.storage|deviceclass\.resource)\.k8s\.io\/.+)$/;

/** Kubernetes' own ceiling. It keeps what is stored short enough to be read back. */
const LARGEST_MILLI = (2n ** 63n - 1n) * UNIT;

/** The name under which usage is kept: to a quota, `cpu` is `requests.cpu`. */
export function canonicalName(resource: string): string {
  return BARE_REQUEST.test(resource) ? `requests.${resource}` : resource;
}

export function resourceKind(resource: string): ResourceKind {
  const name = canonicalName(resource);
  if (name !== "count/pods" && OF_OBJECTS.test(name)) return "object";
  return OF_PODS.test(name) ? "pod" : "claim";
}

/** What usage holds of a resource, by either of its names. */
export function amountFor(usage: Vector, resource: string): bigint {
  return amountOf(usage, canonicalName(resource));
}

export function toAmounts(vector: Vector): Amounts {
  const capped = new Map<string, bigint>();
  for (const [name, milli] of vector)
    capped.set(name, milli < LARGEST_MILLI ? milli : LARGEST_MILLI);
  return formatVector(capped);
}

/** Amounts as usage: under their canonical names. */
export function usageOf(amounts: Amounts | undefined): Vector {
  const usage = new Map<string, bigint>();
  for (const [resource, milli] of parseVector(amounts, "amounts")) {
    const name = canonicalName(resource);
    usage.set(name, amountOf(usage, name) + milli);
  }
  return usage;
}
