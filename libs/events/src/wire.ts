import { unescape } from "node:querystring";
import type { EventMetadata } from "@paddock/api/common";

/** CloudEvents in binary mode, with the sequence extension, and W3C trace context. */
const HEADER = {
  specVersion: "ce-specversion",
  id: "ce-id",
  source: "ce-source",
  type: "ce-type",
  subject: "ce-subject",
  time: "ce-time",
  sequence: "ce-sequence",
  epoch: "ce-epoch",
  contentType: "ce-datacontenttype",
  traceparent: "traceparent",
  tracestate: "tracestate",
} as const;

const SOURCE_PREFIX = "/paddock/";

export function streamName(service: string): string {
  return `PADDOCK_${service.toUpperCase()}`;
}

/** Every subject of a service's stream. */
export function streamSubjects(service: string): string {
  return `paddock.${service}.>`;
}

/** An event's id is also the cursor from which a Watch resumes after it. */
export function eventId({ epoch, sequence }: { epoch: number; sequence: number }): string {
  return `${epoch}-${sequence}`;
}

export function parseEventId(id: string): { epoch: number; sequence: number } | undefined {
  const match = /^(\d{1,15})-(\d{1,15})$/.exec(id);
  return match ? { epoch: Number(match[1]), sequence: Number(match[2]) } : undefined;
}

export function headersOf(service: string, event: EventMetadata): Record<string, string[]> {
  const headers: Record<string, string[]> = {
    [HEADER.specVersion]: ["1.0"],
    [HEADER.id]: [event.id],
    [HEADER.source]: [SOURCE_PREFIX + service],
    [HEADER.type]: [event.type],
    // The binding wants a header's text percent-encoded, which also keeps line breaks out.
    [HEADER.subject]: [encodeURIComponent(event.subject)],
    // Padded, since the extension orders sequences as text.
    [HEADER.sequence]: [String(event.sequence).padStart(16, "0")],
    [HEADER.epoch]: [String(event.epoch)],
    [HEADER.contentType]: ["application/json"],
  };
  if (event.time) headers[HEADER.time] = [event.time.toISOString()];
  if (event.traceparent) headers[HEADER.traceparent] = [event.traceparent];
  if (event.tracestate) headers[HEADER.tracestate] = [event.tracestate];
  return headers;
}

/** Undefined for a message that something other than Paddock put on the stream. */
export function metadataOf(
  headers: { get(name: string): string } | undefined,
): EventMetadata | undefined {
  const position = parseEventId(headers?.get(HEADER.id) ?? "");
  if (!position || !headers?.get(HEADER.source).startsWith(SOURCE_PREFIX)) return undefined;
  return {
    ...position,
    id: eventId(position),
    type: headers.get(HEADER.type),
    subject: unescape(headers.get(HEADER.subject)),
    time: new Date(headers.get(HEADER.time)),
    traceparent: headers.get(HEADER.traceparent),
    tracestate: headers.get(HEADER.tracestate),
  };
}
