// Reads each service's events in every way that a user can.
import { hash } from "node:crypto";
import { CapacityEvent } from "@paddock/api/capacity";
import { GraphEvent } from "@paddock/api/graph";
import { LeasingEvent } from "@paddock/api/leasing";
import { MaintenanceEvent } from "@paddock/api/maintenance";
import { QuotaEvent } from "@paddock/api/quota";
import {
  type EventMetadata,
  type Lease,
  type Paddock,
  PaddockError,
  subscribe,
} from "@paddock/client";
import { NatsDialer } from "@paddock/events/dialer";
import { cleanUp } from "@paddock/testing";
import { expect } from "vitest";
import { SERVICE_NAMES, type ServiceName, until } from "../support/fleet/index.ts";
import { type Entry, type EntryOf, failureOf, type Grant, READERS } from "./history.ts";
import { noteOf, REGISTERS } from "./registers.ts";
import type { Stage } from "./workload/actor.ts";

const BODIES = {
  leasing: LeasingEvent,
  maintenance: MaintenanceEvent,
  capacity: CapacityEvent,
  quota: QuotaEvent,
  graph: GraphEvent,
};

export function sequenceOf(cursor: string): number {
  return Number(cursor.split("-")[1]);
}

export function grantOf({ id, fencingToken, namespace, resources }: Lease): Grant {
  const leased = resources.map(({ name, type }) => ({ name, type }));
  return { lease: id, token: fencingToken, namespace, resources: leased };
}

interface Watch {
  readonly reader: string;
  readonly service: ServiceName;
  /** From a list, or `earliest`. */
  readonly cursor: string;
  readonly signal: AbortSignal;
}

/** Records a Watch until the signal aborts. */
export async function watch(paddock: Paddock, record: (entry: Entry) => void, asked: Watch) {
  const { reader, service, cursor, signal } = asked;
  record({ type: "watching", reader, service, after: sequenceOf(cursor) || 0 });
  try {
    for await (const { metadata, event } of paddock[service].watch({ cursor }, { signal })) {
      if (metadata) record(eventEntry(reader, service, metadata, event));
    }
    record({ type: "gap", reader, service, reason: "its stream ended" });
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof PaddockError) || error.reason !== "CURSOR_EXPIRED") throw error;
    record({ type: "gap", reader, service, reason: error.reason });
  }
}

/** Starts the readers that last a whole run. Resolves with what reads the rest at its end. */
export async function followEvents(stage: Stage): Promise<() => Promise<unknown>> {
  const ends = await Promise.all(SERVICE_NAMES.map((service) => followOne(stage, service)));
  return () => Promise.all(ends.map((end) => end()));
}

async function followOne({ fleet, signal, ...stage }: Stage, service: ServiceName) {
  const reached = new Map<string, number>();
  const record = (entry: Entry): void => {
    if (entry.type === "event") reached.set(entry.reader, entry.sequence);
    stage.record(entry);
  };
  const fail = (reader: string) => failureOf(`${reader} of ${service}`, record);
  const watchAll = (reader: string) =>
    watch(fleet.paddock, record, { reader, service, cursor: "earliest", signal }).catch(
      fail(reader),
    );

  void watchAll(READERS.watch);
  const subscription = await until(() =>
    subscribe(
      service,
      {
        ...fleet.natsAccess,
        durable: "soak",
        onGap: ({ reason }) => record({ type: "gap", reader: READERS.subscriber, service, reason }),
        onError: () => {},
      },
      ({ metadata, event }) => record(eventEntry(READERS.subscriber, service, metadata, event)),
    ),
  );
  cleanUp(() => subscription.close());

  return async (): Promise<void> => {
    const { cursor } = await REGISTERS[service].read(fleet.paddock, "0");
    const head = sequenceOf(cursor);
    void watchAll(READERS.outbox);
    // After a wipe the subscriber is sent everything again, in silence, so this can take a while.
    const arrived = () => {
      const { watch: watched, subscriber, outbox } = READERS;
      const places = [watched, subscriber, outbox].map((reader) => reached.get(reader) ?? 0);
      expect(Math.min(...places)).toBeGreaterThanOrEqual(head);
    };
    await until(arrived).catch(() => until(arrived).catch(() => {}));
    await readStream(fleet.natsAccess, service, record).catch(fail(READERS.stream));
    record({ type: "head", service, sequence: head });
  };
}

/** With no help from the SDK, which drops repeats. */
async function readStream(
  access: Stage["fleet"]["natsAccess"],
  service: ServiceName,
  record: (entry: Entry) => void,
): Promise<void> {
  const nats = await until(() => new NatsDialer(access.natsUrl, access).dial({ name: "soak" }));
  try {
    const stream = await nats.jetstream().streams.get(`PADDOCK_${service.toUpperCase()}`);
    // The loop ends at the last message, so with none it would wait for ever.
    if ((await stream.info()).state.messages === 0) return;
    const consumer = await stream.getConsumer();
    for await (const message of await consumer.consume()) {
      const header = (name: string) => message.headers?.get(`ce-${name}`) ?? "";
      const metadata = {
        type: header("type"),
        subject: decodeURIComponent(header("subject")),
        sequence: Number(header("sequence")),
      };
      const event = BODIES[service].fromJSON(message.json());
      record(eventEntry(READERS.stream, service, metadata, event));
      if (message.info.pending === 0) return;
    }
  } finally {
    await nats.close();
  }
}

function eventEntry(
  reader: string,
  service: ServiceName,
  { type, subject, sequence }: Pick<EventMetadata, "type" | "subject" | "sequence">,
  event,
): EntryOf<"event"> {
  const name = `${type.replace(`paddock.${service}.v1.`, "")} ${subject}`;
  const digest = hash("sha256", JSON.stringify(BODIES[service].toJSON(event))).slice(0, 8);
  const entry = { type: "event", reader, service, sequence, name, digest } as const;
  if (reader !== READERS.outbox) return entry;
  const value = REGISTERS[service].writtenIn(event);
  const grant = name.startsWith("lease.granted ") ? grantOf(event.lease) : undefined;
  return { ...entry, wrote: value ? noteOf(service, value) : undefined, grant };
}
