import type { PodRecord } from "./records.ts";

/** `withdrawn` is a pod that was deleted before it was bound. */
export type PodClass = "finished" | "scheduled" | "queuedOld" | "queuedYoung" | "withdrawn";

export function isFinished({ phase }: PodRecord): boolean {
  return phase === "Succeeded" || phase === "Failed";
}

/** A queued pod is old once it has waited longer than `youngMs`. */
export function classifyPod(pod: PodRecord, nowMs: number, youngMs = 0): PodClass {
  if (isFinished(pod)) return "finished";
  if (pod.nodeName !== "") return "scheduled";
  if (pod.deleting) return "withdrawn";
  return nowMs - pod.createdAtMs > youngMs ? "queuedOld" : "queuedYoung";
}

/** Whether the pod belongs to its node, and so goes with it and never moves to another. */
export function isNodeAgent({ owner }: PodRecord): boolean {
  return owner?.kind === "DaemonSet" || owner?.kind === "Node";
}
