import { setImmediate } from "node:timers/promises";
import type { EventMetadata } from "@paddock/api/common";
import { ApiError, invalidField, systemClock, Wakeup } from "@paddock/runtime";
import type { Position, Store } from "@paddock/store";
import { oldestKept, readEvents, type StoredEvent } from "./outbox.ts";
import { eventId, parseEventId } from "./wire.ts";

/** How far back the cursor "recent" starts. */
const RECENT_EVENTS = 200;

export interface WatchMessage<Event> {
  readonly cursor: string;
  readonly metadata?: EventMetadata;
  readonly event?: Event;
}

/** A service's Watch RPC: the starting cursor, then every later event, until the signal aborts. */
export async function* watchEvents<Event>(
  store: Store,
  cursor: string,
  decode: (json: unknown) => Event,
  signal: AbortSignal,
): AsyncGenerator<WatchMessage<Event>> {
  const start = await startOf(store, cursor);
  yield { cursor: eventId(start) };
  let { sequence } = start;
  for await (const events of followOutbox(store, sequence, signal)) {
    if (events[0]?.metadata.sequence !== sequence + 1) throw cursorExpired();
    for (const { metadata, body } of events) {
      if (metadata.epoch !== start.epoch) throw cursorExpired();
      yield { cursor: metadata.id, metadata, event: decode(JSON.parse(body)) };
      sequence = metadata.sequence;
    }
  }
  if (!signal.aborted) throw cursorExpired();
}

/**
 * Pages of the events after a sequence, as they commit, until the signal aborts or the store is
 * restored. A page is empty if all were trimmed.
 */
export async function* followOutbox(
  store: Store,
  afterSequence: number,
  signal: AbortSignal,
): AsyncGenerator<StoredEvent[]> {
  const { epoch } = store.position;
  const committed = new Wakeup(systemClock);
  const unsubscribe = store.onCommit(committed.ring);
  try {
    for (let sequence = afterSequence; !signal.aborted && store.position.epoch === epoch;) {
      const latest = store.position.sequence;
      if (latest <= sequence) {
        await committed.wait(signal);
        continue;
      }
      const events = await readEvents(store, sequence);
      yield events;
      sequence = events.at(-1)?.metadata.sequence ?? latest;
      // libsql never yields by itself, and a long backlog must not starve other calls.
      await setImmediate();
    }
  } finally {
    unsubscribe();
  }
}

async function startOf(store: Store, cursor: string): Promise<Position> {
  const { epoch, sequence } = await store.read((position) => position);
  if (cursor === "") return { epoch, sequence };
  if (cursor === "earliest" || cursor === "recent") {
    const earliest = ((await oldestKept(store, { epoch })) ?? sequence + 1) - 1;
    return {
      epoch,
      sequence: Math.max(earliest, cursor === "recent" ? sequence - RECENT_EVENTS : 0),
    };
  }
  const start = parseEventId(cursor);
  if (!start)
    throw invalidField("cursor", 'must come from a list or an event, or be "earliest" or "recent"');
  if (start.epoch !== epoch || start.sequence > sequence) throw cursorExpired();
  return start;
}

function cursorExpired(): ApiError {
  return new ApiError(
    "OUT_OF_RANGE",
    "CURSOR_EXPIRED",
    "the events after this cursor are no longer kept, or the store was restored: " +
      "list again, and watch from the list's cursor",
  );
}
