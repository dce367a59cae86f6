import { type Span, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import type { EventMetadata } from "@paddock/api/common";
import { ATTRIBUTE, type Runtime, traceContext, traceHeaders } from "@paddock/runtime";
import { MsgHdrsImpl, type NatsConnection } from "nats";
import type { StoredEvent } from "./outbox.ts";
import { headersOf } from "./wire.ts";

/**
 * Appends events to the stream, in order or not at all. Each message names the one that it must
 * follow, so the last one's acknowledgement vouches for all, and a deposed relay can only repeat
 * what its successor would send. Returns the stream's new last sequence.
 */
export async function publish(
  nats: NatsConnection,
  { service, tracer }: Pick<Runtime, "service" | "tracer">,
  events: readonly StoredEvent[],
  lastSequence: number,
): Promise<number> {
  const spans: Span[] = [];
  try {
    for (const [index, { metadata, body }] of events.entries()) {
      const parent = traceContext(metadata);
      const span = tracer.startSpan(`publish ${metadata.type}`, spanOptions(metadata), parent);
      spans.push(span);
      const fields = headersOf(service, {
        ...metadata,
        ...traceHeaders(trace.setSpan(parent, span)),
      });
      fields["Nats-Msg-Id"] = [messageId(metadata, lastSequence + index + 1)];
      fields["Nats-Expected-Last-Sequence"] = [String(lastSequence + index)];
      // Without this, a stranger's message in mid-run would take one event's place unnoticed.
      const previous = events[index - 1];
      if (previous)
        fields["Nats-Expected-Last-Msg-Id"] = [messageId(previous.metadata, lastSequence + index)];
      const headers = MsgHdrsImpl.fromRecord(fields);

      if (index < events.length - 1) {
        nats.publish(metadata.type, body, { headers });
      } else {
        const { seq } = await nats.jetstream().publish(metadata.type, body, { headers });
        if (seq !== lastSequence + events.length) throw new Error("the stream moved meanwhile");
      }
    }
    return lastSequence + events.length;
  } catch (error) {
    for (const span of spans) span.setStatus({ code: SpanStatusCode.ERROR });
    throw error;
  } finally {
    for (const span of spans) span.end();
  }
}

/**
 * JetStream drops an id that it saw in the last two minutes, even after a purge. With its place in
 * the stream added, an event is a duplicate only where it already stands.
 */
function messageId({ id }: EventMetadata, streamSequence: number): string {
  return `${id}@${streamSequence}`;
}

function spanOptions({ id, type }: EventMetadata): {
  kind: SpanKind;
  attributes: Record<string, string>;
} {
  return {
    kind: SpanKind.PRODUCER,
    attributes: {
      [ATTRIBUTE.messagingSystem]: "nats",
      [ATTRIBUTE.messagingOperationName]: "publish",
      [ATTRIBUTE.messagingOperationType]: "send",
      [ATTRIBUTE.messagingDestination]: type,
      [ATTRIBUTE.messagingMessageId]: id,
    },
  };
}
