import { CapacityEvent } from "@paddock/api/capacity";
import type { EventMetadata } from "@paddock/api/common";
import { GraphEvent } from "@paddock/api/graph";
import { LeasingEvent } from "@paddock/api/leasing";
import { MaintenanceEvent } from "@paddock/api/maintenance";
import { QuotaEvent } from "@paddock/api/quota";
import type { CallOptions, Paddock } from "@paddock/client";
import { capacityDetails, graphDetails, leasingDetails, quotaDetails } from "@paddock/words/events";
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
