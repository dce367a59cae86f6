import { CapacityEvent } from "@paddock/api/capacity";
import type { EventMetadata } from "@paddock/api/common";
import { GraphEvent } from "@paddock/api/graph";
import { LeasingEvent } from "@paddock/api/leasing";
import { MaintenanceEvent } from "@paddock/api/maintenance";
import { QuotaEvent } from "@paddock/api/quota";
import type { CallOptions, Paddock } from "@paddock/client";
import { describeCounts, inWords } from "../graph/describe.ts";
import { describeResources } from "../lease/describe.ts";
import { enumInWords } from "../shared/output.ts";
import type { EventService } from "./services.ts";

/** An event of any service. */
export interface Shown {
  readonly metadata: EventMetadata;
  json(): unknown;
  details(): string | undefined;
}

/** Yields undefined for a message that has only a cursor, as the first does. */
export type Source = (
  paddock: Paddock,
  cursor: string | undefined,
  options: CallOptions,
) => AsyncGenerator<Shown | undefined>;

type Watch<Event> = (
  request: { cursor?: string },
  options: CallOptions,
) => AsyncIterable<{ metadata: EventMetadata | undefined; event: Event | undefined }>;

export const SOURCES: Record<EventService, Source> = {
  leasing: source(({ leasing }) => leasing.watch, LeasingEvent, leasingDetails),
  maintenance: source(
    ({ maintenance }) => maintenance.watch,
    MaintenanceEvent,
    ({ summary }) => summary,
  ),
  capacity: source(({ capacity }) => capacity.watch, CapacityEvent, capacityDetails),
  graph: source(({ graph }) => graph.watch, GraphEvent, graphDetails),
  quota: source(({ quota }) => quota.watch, QuotaEvent, quotaDetails),
};

function source<Event>(
  watchOf: (paddock: Paddock) => Watch<Event>,
  body: { toJSON(event: Event): unknown },
  details: (event: Event) => string | undefined,
): Source {
  return async function* (paddock, cursor, options) {
    for await (const { metadata, event } of watchOf(paddock)({ cursor }, options)) {
      yield metadata && event
        ? { metadata, json: () => body.toJSON(event), details: () => details(event) }
        : undefined;
    }
  };
}

function leasingDetails({ lease, resource, dynamicType }: LeasingEvent): string | undefined {
  if (lease) return `${lease.owner}: ${describeResources(lease)}`;
  if (resource) return `${resource.type}, ${resource.state}`;
  return dynamicType && `${dynamicType.minCount} to ${dynamicType.maxCount} resources`;
}

function graphDetails({ name, run, vertex }: GraphEvent): string {
  const parts = vertex
    ? [
        name,
        vertex.id,
        vertex.failure?.message ?? vertex.blocker?.message ?? inWords(vertex.outcome),
      ]
    : [name, inWords(run?.kind ?? ""), describeCounts(run?.progress)];
  return parts.filter(Boolean).join(": ");
}

function capacityDetails({ node, resize, sizing, claim }: CapacityEvent): string | undefined {
  if (node) return `${node.pool}, ${enumInWords(node.nodeClass, "NODE_CLASS")}`;
  if (resize) return `${resize.fromSize ?? "?"} to ${resize.toSize}: ${resize.message}`;
  if (sizing) return sizing.reasons.map(({ message }) => message).join("; ");
  return (claim?.demand ?? claim?.pin ?? claim?.drain)?.ref;
}

function quotaDetails({ threshold, placement, claim, denial }: QuotaEvent): string | undefined {
  if (threshold) return `${threshold.percent}% of ${threshold.resource}`;
  if (placement) return placement.parent === "" ? "a root" : `under ${placement.parent}`;
  if (denial) return `${denial.subject}: ${denial.violation?.message}`;
  const amounts = Object.entries(claim?.amounts ?? {}).map((entry) => entry.join("="));
  return claim && `${claim.namespace}: ${amounts.join(", ")}`;
}
