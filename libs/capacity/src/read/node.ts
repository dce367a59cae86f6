import { type Fields, fieldsOf, parseVector, taintsOf, textOf } from "@paddock/resources";
import type { Labels, NodeRecord, NodeTaint } from "../records.ts";
import { conditionOf, flagOf, labelsOf, mapsOf, nameOf, sharedVector, timeOf } from "./fields.ts";
import { sharedJson } from "./intern.ts";

const KEPT_ANNOTATION = /^(?:[^/]+\.)?(?:cluster\.x-k8s\.io|titus\.netflix\.com|paddock\.dev)\//;
const UNREADY_TAINTS = new Set(["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"]);

export function nodeRecordOf(node: Fields): NodeRecord {
  const metadata = fieldsOf(node.metadata, "metadata");
  const spec = fieldsOf(node.spec, "spec");
  const status = fieldsOf(node.status, "status");
  const taints = nodeTaintsOf(spec);
  const condition = conditionOf(status, "Ready");
  // The API server does the same for a node that reports only its capacity.
  const source = status.allocatable == null ? "capacity" : "allocatable";
  return {
    kind: "Node",
    name: nameOf(metadata),
    uid: textOf(metadata.uid, "metadata.uid"),
    resourceVersion: textOf(metadata.resourceVersion, "metadata.resourceVersion"),
    createdAtMs: timeOf(metadata.creationTimestamp, "metadata.creationTimestamp"),
    deleting: metadata.deletionTimestamp != null,
    labels: labelsOf(metadata.labels, "metadata.labels"),
    annotations: keptAnnotations(fieldsOf(metadata.annotations, "metadata.annotations")),
    taints,
    unschedulable: flagOf(spec.unschedulable, "spec.unschedulable"),
    // An unquoted True is a boolean in YAML.
    ready:
      (!condition || condition.status === "True" || condition.status === true) &&
      !taints.some(({ key }) => UNREADY_TAINTS.has(key)),
    allocatable: sharedVector(parseVector(status[source], `status.${source}`)),
  };
}

export function keptAnnotations(annotations: Fields): Labels {
  const kept = Object.entries(annotations).filter(([key]) => KEPT_ANNOTATION.test(key));
  return labelsOf(Object.fromEntries(kept), "metadata.annotations");
}

function nodeTaintsOf(spec: Fields): readonly NodeTaint[] {
  const written = mapsOf(spec.taints, "spec.taints");
  return sharedJson(
    taintsOf(written).map(({ key, value, effect }, at) => {
      const timeAdded = textOf(written[at]?.timeAdded, `spec.taints[${at}].timeAdded`);
      return { key, value, effect, timeAdded: timeAdded || undefined };
    }),
  );
}
