import type { EventMetadata } from "@paddock/api/common";
import type { ProcessSettings, TraceHeaders } from "@paddock/runtime";
import { LARGEST_EVENT_BYTES } from "@paddock/runtime/limits";
import type { Batch, Log, Retention, Schema, Store } from "@paddock/store";
import { eventId } from "./wire.ts";

/** Stands for a body that NATS might refuse, which would stop the relay for good. */
const TRUNCATED_BODY = JSON.stringify({ truncated: true });

export const outboxSchema: Schema = {
  name: "events",
  dumped: { events: ["sequence"] },
  migrations: [
    ({ createTable }) =>
      createTable("events", {
        columns: {
          sequence: "number",
          epoch: "number",
          time: "number",
          type: "text",
          subject: "text",
          traceparent: "optional text",
          tracestate: "optional text",
          body: "text",
        },
        key: ["sequence"],
      }),
  ],
};

interface EventRow {
  readonly sequence: number;
  readonly epoch: number;
  readonly time: number;
  readonly type: string;
  readonly subject: string;
  readonly traceparent: string | null;
  readonly tracestate: string | null;
  readonly body: string;
}

const EVENTS: Log<keyof EventRow> = {
  table: "events",
  columns: ["sequence", "epoch", "time", "type", "subject", "traceparent", "tracestate", "body"],
};

export function outboxRetention({ eventRetention, eventLimit }: ProcessSettings): Retention {
  return {
    table: EVENTS.table,
    orderColumn: "sequence",
    timeColumn: "time",
    keepMs: eventRetention,
    keepLast: eventLimit,
  };
}

export interface NewEvent {
  /** The NATS subject: `paddock.<service>.v1.<entity>.<verb>`. */
  readonly type: string;
  /** The id or name of the object that it is about. */
  readonly subject: string;
  /** Proto-JSON of the service's event message, which must have a `truncated` field. */
  readonly body: unknown;
  readonly trace: TraceHeaders;
}

/** Adds an event to the batch: it exists if and only if the change does. */
export function recordEvent(batch: Batch, { type, subject, body, trace }: NewEvent): void {
  const json = JSON.stringify(body);
  batch.append(EVENTS, {
    sequence: batch.nextSequence(),
    epoch: batch.epoch,
    time: batch.nowMs,
    type,
    subject,
    traceparent: trace.traceparent ?? null,
    tracestate: trace.tracestate ?? null,
    body: Buffer.byteLength(json) > LARGEST_EVENT_BYTES ? TRUNCATED_BODY : json,
  });
}

export interface StoredEvent {
  readonly metadata: EventMetadata;
  readonly body: string;
}

const EVENTS_PER_READ = 256;

/** The next few events that are still kept. */
export async function readEvents(store: Store, afterSequence: number): Promise<StoredEvent[]> {
  const rows = await store.query((db) =>
    db
      .selectFrom(EVENTS.table)
      .selectAll()
      .where("sequence", ">", afterSequence)
      .orderBy("sequence")
      .limit(EVENTS_PER_READ)
      .$castTo<EventRow>()
      .execute(),
  );
  return rows.map((row) => ({
    metadata: {
      id: eventId(row),
      type: row.type,
      subject: row.subject,
      epoch: row.epoch,
      sequence: row.sequence,
      time: new Date(row.time),
      traceparent: row.traceparent ?? "",
      tracestate: row.tracestate ?? "",
    },
    body: row.body,
  }));
}

/** The sequence of the oldest kept event that is from `epoch` or later, and no older than `sinceMs`. */
export async function oldestKept(
  store: Store,
  { epoch = 0, sinceMs = 0 }: { epoch?: number; sinceMs?: number },
): Promise<number | undefined> {
  const row = await store.query((db) =>
    db
      .selectFrom(EVENTS.table)
      .select("sequence")
      .where("epoch", ">=", epoch)
      .where("time", ">=", sinceMs)
      .orderBy("sequence")
      .limit(1)
      .executeTakeFirst(),
  );
  return row && Number(row.sequence);
}
