import { type Fields, fieldsOf, podRequests, textOf, UNIT, type Vector } from "@paddock/resources";
import { divideUp, grainOf } from "../amounts.ts";
import { POD_SLOTS, TITUS } from "../names.ts";
import type { Labels, Owner, PodRecord } from "../records.ts";
import { checkSelectors, constraintsOf } from "./constraints.ts";
import {
  conditionOf,
  integerOf,
  labelsOf,
  mapsOf,
  nameOf,
  sharedVector,
  timeOf,
} from "./fields.ts";
import { sharedJson, sharedText } from "./intern.ts";

const NO_POOLS: readonly string[] = [];

export function podRecordOf(pod: Fields): PodRecord {
  const metadata = fieldsOf(pod.metadata, "metadata");
  const spec = fieldsOf(pod.spec, "spec");
  const status = fieldsOf(pod.status, "status");
  const name = nameOf(metadata);
  const namespace = sharedText(namespaceOf(metadata));
  const labels = labelsOf(metadata.labels, "metadata.labels");
  const nodeName = sharedText(textOf(spec.nodeName, "spec.nodeName"));
  if (nodeName === "") checkSelectors(spec);
  const scheduled = nodeName === "" ? conditionOf(status, "PodScheduled") : undefined;
  const pools = marked(TITUS.pool, labels, metadata);
  return {
    kind: "Pod",
    // Joining gives one flat string, where a template would keep its parts too.
    key: [namespace, name].join("/"),
    namespace,
    name,
    labels,
    request: requestOf(pod),
    constraints: constraintsOf(spec),
    priority: integerOf(spec.priority, "spec.priority"),
    createdAtMs: timeOf(metadata.creationTimestamp, "metadata.creationTimestamp"),
    deleting: metadata.deletionTimestamp != null,
    nodeName,
    nominatedNodeName: textOf(status.nominatedNodeName, "status.nominatedNodeName"),
    phase: sharedText(textOf(status.phase, "status.phase") || "Pending"),
    owner: ownerOf(metadata),
    preemptible: spec.priorityClassName === TITUS.preemptibleClass,
    unschedulable: scheduled?.reason === "Unschedulable",
    pools: pools === "" ? NO_POOLS : sharedJson(splitList(pools)),
    capacityGroup: sharedText(marked(TITUS.capacityGroup, labels, metadata)),
  };
}

export function namespaceOf(metadata: Fields): string {
  return textOf(metadata.namespace, "metadata.namespace") || "default";
}

export function requestOf(pod: { readonly spec?: unknown; readonly status?: unknown }): Vector {
  const request = new Map<string, bigint>();
  for (const [resource, milli] of podRequests(pod)) {
    // The scheduler rounds each pod up to whole bytes and devices.
    const grain = grainOf(resource);
    if (milli > 0n) request.set(resource, divideUp(milli, grain) * grain);
  }
  return sharedVector(request.set(POD_SLOTS, UNIT));
}

/** Titus writes lists as text, with commas. */
export function splitList(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter((item) => item !== "");
}

/** A label, or else the annotation of that name. */
function marked(key: string, labels: Labels, metadata: Fields): string {
  const annotations = fieldsOf(metadata.annotations, "metadata.annotations");
  return labels[key] || textOf(annotations[key], `metadata.annotations[${key}]`);
}

function ownerOf(metadata: Fields): Owner | undefined {
  const field = "metadata.ownerReferences";
  const owner = mapsOf(metadata.ownerReferences, field).find(({ controller }) => controller);
  if (owner) {
    const kind = textOf(owner.kind, `${field}.kind`);
    return sharedJson({ kind, name: textOf(owner.name, `${field}.name`) });
  }
  return undefined;
}
