// What a pod costs, by the rules of Kubernetes' own quota.
import { dig, listAt, objectAt, textAt } from "@paddock/kube/json";
import {
  amountOf,
  parseVector,
  type PodLike,
  podLimits,
  podRequests,
  UNIT,
  type Vector,
} from "@paddock/resources";
import { canonicalName, resourceKind } from "./resources.ts";
import { formatTraits } from "./scopes.ts";

export interface PodCost {
  readonly usage: Vector;
  readonly traits: string;
}

const COMPUTE = ["cpu", "memory"];
const MUST_BE_DECLARED = /^(requests|limits)\.(cpu|memory)$/;
const ENDED: Vector = new Map([["count/pods", UNIT]]);

/** Throws a `ResourceError` for a pod that cannot be read. */
export function podCost(pod: PodLike, nowMs: number): PodCost {
  const requests = podRequests(pod);
  const limits = podLimits(pod);
  const overhead = parseVector(dig(pod, "spec", "overhead"), "spec.overhead");
  const traits = formatTraits({
    terminating: typeof dig(pod, "spec", "activeDeadlineSeconds") === "number",
    bestEffort: COMPUTE.every(
      (name) => amountOf(requests, name) === amountOf(overhead, name) && !limits.get(name),
    ),
    crossNamespaceAffinity: looksAtOtherNamespaces(pod),
    priorityClass: textAt(pod, "spec", "priorityClassName"),
  });
  if (hasEnded(pod, nowMs)) return { usage: ENDED, traits };

  const usage = new Map(ENDED).set("pods", UNIT);
  for (const [side, vector] of Object.entries({ requests, limits })) {
    for (const [resource, milli] of vector) {
      const name = `${side}.${resource}`;
      if (milli > 0n && resourceKind(name) === "pod") usage.set(name, milli);
    }
  }
  return { usage, traits };
}

/** The containers that leave out a limited resource, and so could use any amount of it. */
export function containersWithout(pod: PodLike, resource: string): string[] {
  const [, side, name] = MUST_BE_DECLARED.exec(canonicalName(resource)) ?? [];
  if (side === undefined || name === undefined || hasOwnResources(pod)) return [];
  return [...listAt(pod, "spec", "containers"), ...listAt(pod, "spec", "initContainers")]
    .filter((container) => dig(container, "resources", side, name) === undefined)
    .map((container) => textAt(container, "name"))
    .sort();
}

function hasOwnResources(pod: PodLike): boolean {
  const sizeOf = (side: string) => Object.keys(objectAt(pod, "spec", "resources", side)).length;
  return sizeOf("requests") + sizeOf("limits") > 0;
}

/** A pod that outstays its deletion, as on a lost node, must not block its replacement. */
function hasEnded(pod: PodLike, nowMs: number): boolean {
  const phase = textAt(pod, "status", "phase");
  if (phase === "Succeeded" || phase === "Failed") return true;
  const graceSeconds = dig(pod, "metadata", "deletionGracePeriodSeconds");
  if (typeof graceSeconds !== "number") return false;
  return nowMs > Date.parse(textAt(pod, "metadata", "deletionTimestamp")) + graceSeconds * 1000;
}

function looksAtOtherNamespaces(pod: PodLike): boolean {
  return ["podAffinity", "podAntiAffinity"].some((kind) => {
    const affinity = dig(pod, "spec", "affinity", kind);
    const required = listAt(affinity, "requiredDuringSchedulingIgnoredDuringExecution");
    const preferred = listAt(affinity, "preferredDuringSchedulingIgnoredDuringExecution");
    return [...required, ...preferred.map((entry) => dig(entry, "podAffinityTerm"))].some(
      (term) => listAt(term, "namespaces").length > 0 || Boolean(dig(term, "namespaceSelector")),
    );
  });
}
