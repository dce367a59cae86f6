// Every reader must get the outbox's events, and the outbox must have what clients were told.
import { SERVICE_NAMES, type ServiceName } from "../../support/fleet/values.ts";
import { entriesOf, type EntryOf, type History, type Note, outboxOf, READERS } from "../history.ts";

type Event = EntryOf<"event">;

const isOnNats = (reader: string) => reader === READERS.subscriber || reader === READERS.stream;

export function* eventsAmiss(history: History): Iterable<string> {
  yield* misreadings(history, isOnNats);
  for (const { service } of entriesOf(history, "head")) yield* unannounced(history, service);
}

export function* watchesAmiss(history: History): Iterable<string> {
  yield* misreadings(history, (reader) => !isOnNats(reader));
  for (const { service } of entriesOf(history, "head")) yield* misplacedCursors(history, service);
}

/** Readers that skipped, went back, stopped short, or got what the outbox does not have. */
function* misreadings(history: History, counts: (reader: string) => boolean): Iterable<string> {
  const outboxes = new Map(
    SERVICE_NAMES.map((service) => [
      service,
      new Map(outboxOf(history, service).map((event) => [event.sequence, event])),
    ]),
  );
  const places = new Map<string, number>();
  for (const entry of history) {
    if (entry.type === "head") {
      for (const reader of Object.values(READERS).filter(counts)) {
        const who = `${reader} of ${entry.service}`;
        const place = places.get(who) ?? 0;
        if (place < entry.sequence) yield `${who} stopped at ${place}, of ${entry.sequence} events`;
      }
    }
    if (!("reader" in entry) || !counts(entry.reader)) continue;
    const who = `${entry.reader} of ${entry.service}`;
    if (entry.type === "watching") places.set(who, entry.after);
    if (entry.type === "gap") yield `${who} was told of a gap: ${entry.reason}`;
    if (entry.type !== "event") continue;

    const { sequence } = entry;
    const place = places.get(who) ?? 0;
    // It is promised each event at least once, and so may get the one in hand again.
    const repeats = entry.reader === READERS.subscriber && sequence === place;
    if (sequence !== place + 1 && !repeats) yield `${who} got event ${sequence} after ${place}`;
    places.set(who, sequence);
    const stored = outboxes.get(entry.service)?.get(sequence) ?? entry;
    if (describe(stored) !== describe(entry)) {
      yield `${who} got ${describe(entry)} as event ${sequence}, which is ${describe(stored)}`;
    }
  }
}

function describe({ name, digest }: Event): string {
  return `${name} (${digest})`;
}

/** Each change that a client was told of has one event, after those of all that it followed. */
function* unannounced(history: History, service: ServiceName): Iterable<string> {
  const sequences = new Map<string, number[]>();
  for (const { name, wrote, sequence } of outboxOf(history, service)) {
    const change = wrote ? writeOf(wrote) : name;
    sequences.set(change, [...(sequences.get(change) ?? []), sequence]);
  }

  const floors = new Map<string, number>();
  const ops = new Map<string, string>();
  const writes = new Map<string, string>();
  let latest = 0;
  for (const entry of history) {
    let told: { op: string; change: string | undefined } | undefined;
    if (entry.type === "began") {
      floors.set(entry.op, latest);
    } else if (entry.type === "write" && entry.service === service) {
      writes.set(entry.op, writeOf(entry));
    } else if (entry.type === "written") {
      told = { op: entry.op, change: writes.get(entry.op) };
    } else if (entry.type === "requested" && service === "maintenance") {
      told = { op: entry.op, change: `request.created ${entry.request}` };
    } else if (entry.type === "granted" && service === "leasing") {
      ops.set(entry.lease, entry.op);
      told = { op: entry.op, change: `lease.granted ${entry.lease}` };
    } else if (entry.type === "ended" && service === "leasing" && entry.reason !== "node_gone") {
      told = { op: ops.get(entry.lease)!, change: `lease.${entry.reason} ${entry.lease}` };
    }
    if (!told?.change) continue;

    const [sequence, ...more] = sequences.get(told.change) ?? [];
    const change = `${told.change}, by ${told.op},`;
    if (sequence === undefined) yield `${change} has no event`;
    else if (more.length > 0) yield `${change} has the events ${[sequence, ...more].join(", ")}`;
    else if (sequence <= floors.get(told.op)!) yield `${change} is before what it followed`;
    latest = Math.max(latest, sequence ?? 0);
  }
}

function writeOf({ register, value }: Note): string {
  return `the write of ${value} to ${register}`;
}

/** A Watch from a list's cursor misses nothing only if the list shows the state at that cursor. */
function* misplacedCursors(history: History, service: ServiceName): Iterable<string> {
  const writes = outboxOf(history, service).filter(({ wrote }) => wrote);
  for (const { op, register, value, sequence, ...read } of entriesOf(history, "read")) {
    if (read.service !== service) continue;
    const last = writes.findLast(
      (event) => event.sequence <= sequence && event.wrote?.register === register,
    );
    const then = last?.wrote?.value ?? "";
    if (then !== value) {
      yield `${op} listed "${value}" in ${register}, which at its cursor ${sequence} was "${then}"`;
    }
  }
}
