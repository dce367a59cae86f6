import type { EventMetadata } from "@paddock/api/common";
import { capacityDetails, graphDetails, leasingDetails, quotaDetails } from "@paddock/words/events";
import type { LiveEvent, ServiceName } from "../../api/index.ts";

/** An event of any service, as the feed shows it. */
export interface Entry {
  /** Unique among all services. */
  readonly key: string;
  readonly service: ServiceName;
  readonly metadata: EventMetadata;
  readonly timeMs: number;
  /** Such as `lease.granted`. */
  readonly type: string;
  /** The object that it is about, as `kind/name`. */
  readonly ref: string;
  readonly details: string;
  readonly caller: string;
  /** Empty if it was caused in no trace. */
  readonly traceId: string;
  readonly body: object;
}

/** The kind of an event's subject, where that is not the entity in its type. */
const SUBJECT_KINDS: Readonly<Record<string, string>> = {
  dynamic_type: "type",
  hold: "node",
  slot: "node",
  drain: "node",
  vertex: "run",
  threshold: "quota",
  denial: "namespace",
  edit: "namespace",
};

/** Undefined for a message that has only a cursor. */
export function entryOf(live: LiveEvent): Entry | undefined {
  const { service, metadata, event } = live;
  if (!metadata || !event) return undefined;
  const [entity = "", verb = ""] = metadata.type.split(".").slice(-2);
  return {
    key: `${service}-${metadata.id}`,
    service,
    metadata,
    timeMs: metadata.time?.getTime() ?? 0,
    type: `${entity}.${verb}`,
    ref: `${SUBJECT_KINDS[entity] ?? entity}/${metadata.subject}`,
    details: detailsOf(live) ?? "",
    caller: event.caller?.name ?? "",
    traceId: metadata.traceparent.split("-")[1] ?? "",
    body: event,
  };
}

function detailsOf({ service, event }: LiveEvent): string | undefined {
  if (!event) return undefined;
  if (service === "leasing") return leasingDetails(event);
  if (service === "capacity") return capacityDetails(event);
  if (service === "graph") return graphDetails(event);
  return service === "quota" ? quotaDetails(event) : event.summary;
}

/** Newest first, with each event once. Each service keeps its own latest, so none drowns the rest. */
export function merged(kept: readonly Entry[], fresh: readonly Entry[], mostEach: number): Entry[] {
  const unique = new Map([...kept, ...fresh].map((entry) => [entry.key, entry]));
  const counts = new Map<ServiceName, number>();
  return [...unique.values()]
    .sort((a, b) => b.timeMs - a.timeMs || b.metadata.sequence - a.metadata.sequence)
    .filter(({ service }) => {
      const count = (counts.get(service) ?? 0) + 1;
      counts.set(service, count);
      return count <= mostEach;
    });
}
