import type { EventMetadata } from "@paddock/api/common";
import { GraphEvent } from "@paddock/api/graph";
import { LeasingEvent } from "@paddock/api/leasing";
import type { CallOptions, Paddock } from "@paddock/client";
import { describeCounts, inWords } from "../graph/describe.ts";
import { describeResources } from "../lease/describe.ts";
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
  graph: source(({ graph }) => graph.watch, GraphEvent, graphDetails),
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
