import type { CapacityEvent } from "@paddock/api/capacity";
import type { GraphEvent } from "@paddock/api/graph";
import type { LeasingEvent } from "@paddock/api/leasing";
import type { QuotaEvent } from "@paddock/api/quota";
import { describeCounts, inWords } from "./graph.ts";
import { describeResources } from "./leasing.ts";
import { enumInWords } from "./text.ts";

export function leasingDetails({ lease, resource, dynamicType }: LeasingEvent): string | undefined {
  if (lease) return `${lease.owner}: ${describeResources(lease)}`;
  if (resource) return `${resource.type}, ${resource.state}`;
  return dynamicType && `${dynamicType.minCount} to ${dynamicType.maxCount} resources`;
}

export function graphDetails({ name, run, vertex }: GraphEvent): string {
  const parts = vertex
    ? [
        name,
        vertex.id,
        vertex.failure?.message ?? vertex.blocker?.message ?? inWords(vertex.outcome),
      ]
    : [name, inWords(run?.kind ?? ""), describeCounts(run?.progress)];
  return parts.filter(Boolean).join(": ");
}

export function capacityDetails({
  node,
  resize,
  sizing,
  claim,
}: CapacityEvent): string | undefined {
  if (node) return `${node.pool}, ${enumInWords(node.nodeClass, "NODE_CLASS")}`;
  if (resize) return `${resize.fromSize ?? "?"} to ${resize.toSize}: ${resize.message}`;
  if (sizing) return sizing.reasons.map(({ message }) => message).join("; ");
  return (claim?.demand ?? claim?.pin ?? claim?.drain)?.ref;
}

export function quotaDetails({
  threshold,
  placement,
  claim,
  denial,
  edit,
}: QuotaEvent): string | undefined {
  if (edit)
    return [edit.method, edit.quota, edit.parent && `under ${edit.parent}`]
      .filter(Boolean)
      .join(" ");
  if (threshold) return `${threshold.percent}% of ${threshold.resource}`;
  if (placement) return placement.parent === "" ? "a root" : `under ${placement.parent}`;
  if (denial) return `${denial.subject}: ${denial.violation?.message}`;
  const amounts = Object.entries(claim?.amounts ?? {}).map((entry) => entry.join("="));
  return claim && `${claim.namespace}: ${amounts.join(", ")}`;
}
