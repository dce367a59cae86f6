import { hash } from "node:crypto";
import { formatTaint, formatVector } from "@paddock/resources";
import { canonicalText } from "@paddock/runtime/canonical-text";
import type { CapacityGroup, MachineType } from "../pool.ts";
import type { NodeRecord } from "../records.ts";

const nodeEtags = new WeakMap<NodeRecord, string>();

/** The same for equal JSON values. */
export function digestOf(value: unknown): string {
  return hash("sha256", canonicalText(value), "hex").slice(0, 16);
}

/** Not the resourceVersion, which each report of the node's status changes. */
export function nodeEtag(node: NodeRecord): string {
  let etag = nodeEtags.get(node);
  if (etag === undefined) {
    const { uid, labels, taints, unschedulable } = node;
    etag = digestOf([uid, labels, taints.map(formatTaint), unschedulable]);
    nodeEtags.set(node, etag);
  }
  return etag;
}

export function definitionEtag(definition: MachineType | CapacityGroup): string {
  return digestOf({ ...definition, resources: formatVector(definition.resources) });
}
