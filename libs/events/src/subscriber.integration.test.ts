import { trace } from "@opentelemetry/api";
import { EventMetadata } from "@paddock/api/common";
import { LeasingEvent } from "@paddock/api/leasing";
import { cleanUp, eventually, testNats } from "@paddock/testing";
import { connect, MsgHdrsImpl } from "nats";
import { expect, test, vi } from "vitest";
import { type EventHandler, subscribe, type SubscribeOptions } from "./subscriber.ts";
import { eventId, headersOf, streamName, streamSubjects } from "./wire.ts";

const SOURCE = { service: "leasing", body: LeasingEvent };
const STREAM = streamName("leasing");

async function setUp() {
  const nats = await testNats();

  async function manage() {
    const connection = await connect({ servers: nats.url, reconnect: false });
    cleanUp(() => connection.close());
    const manager = await connection.jetstreamManager();
    await manager.streams.add({ name: STREAM, subjects: [streamSubjects("leasing")] });
    return manager;
  }

  async function publish(sequences: number[], { epoch = 1, verb = "granted", ...rest } = {}) {
    const stream = (await manage()).jetstream();
    for (const sequence of sequences) {
      const type = `paddock.leasing.v1.lease.${verb}`;
      const id = eventId({ epoch, sequence });
      const metadata = EventMetadata.create({
        id,
        epoch,
        sequence,
        type,
        time: new Date(),
        ...rest,
      });
      const headers = MsgHdrsImpl.fromRecord(headersOf("leasing", metadata));
      await stream.publish(type, JSON.stringify({ lease: { id } }), { headers });
    }
  }

  async function follow(options: SubscribeOptions, handler?: EventHandler<LeasingEvent>) {
    const log: unknown[] = [];
    const errors: string[] = [];
    const subscription = await subscribe(
      SOURCE,
      {
        natsUrl: nats.url,
        onGap: ({ reason }) => void log.push(reason),
        onError: ({ message }) => errors.push(message),
        ...options,
      },
      async (delivery, call) => {
        await handler?.(delivery, call);
        log.push(delivery.metadata.sequence);
      },
    );
    cleanUp(() => subscription.close());
    const sees = (...want: unknown[]) =>
      eventually(() => expect(log).toEqual(want), { timeoutMs: 30_000 });
    return { sees, log, errors, close: () => subscription.close() };
  }

  return { nats, manage, publish, follow };
}

test("starts from now or from the start, and waits for the stream to exist", async () => {
  const { publish, follow } = await setUp();
  const early = await follow({});
  await publish([1, 2]);
  const [now, start] = [await follow({}), await follow({ from: "earliest" })];
  await publish([3]);
  await Promise.all([early.sees(1, 2, 3), now.sees(3), start.sees(1, 2, 3)]);
});

test("delivers a typed body, in the event's trace", async () => {
  const { publish, follow } = await setUp();
  const handler = vi.fn();
  const subscriber = await follow({}, handler);
  await publish([1], { traceparent: `00-${"ab".repeat(16)}-${"cd".repeat(8)}-01` });
  await subscriber.sees(1);
  const [{ event }, { context }] = handler.mock.lastCall!;
  expect(event.lease).toMatchObject({ id: "1-1", resources: [] });
  expect(trace.getSpanContext(context)?.traceId).toBe("ab".repeat(16));
});

test("drops duplicates and reports gaps, but takes no filter or stranger for one", async () => {
  const { manage, publish, follow } = await setUp();
  const subscriber = await follow({ types: ["lease.granted"] });
  await publish([1, 1]);
  await publish([2], { verb: "released" });
  await (await manage()).jetstream().publish("paddock.leasing.v1.lease.granted", "hello");
  await publish([3, 2, 6]);
  await publish([4], { epoch: 2 });
  await subscriber.sees(1, 3, "MISSED_EVENTS", 6, "NEW_EPOCH", 4);
  expect(subscriber.errors).toEqual([expect.stringContaining("skipped message 4")]);
});

test("retries a handler that throws before going on", async () => {
  const { publish, follow } = await setUp();
  await publish([1, 2]);
  const handler = vi.fn().mockRejectedValueOnce(new Error("no")).mockRejectedValueOnce("no");
  const subscriber = await follow({ durable: "d" }, handler);
  await subscriber.sees(1, 2);
  expect(handler.mock.calls.map(([{ metadata }]) => metadata.sequence)).toEqual([1, 1, 1, 2]);
  expect(subscriber.errors).toHaveLength(2);
});

test("a durable subscriber resumes at the event that it had not finished", async () => {
  const { publish, follow } = await setUp();
  await publish([1, 2, 3]);
  const first = await follow({ durable: "d" }, ({ metadata }) => {
    if (metadata.sequence === 2) throw new Error("no");
  });
  await eventually(() => expect(first.errors).not.toEqual([]));
  await first.close();
  await (await follow({ durable: "d" })).sees(2, 3);
});

test("a durable subscriber is told of what was trimmed while it was away", async () => {
  const { manage, publish, follow } = await setUp();
  await publish([1]);
  const first = await follow({ durable: "d" });
  await first.sees(1);
  await first.close();
  await publish([2, 3]);
  await (await manage()).streams.purge(STREAM, { keep: 1 });
  await (await follow({ durable: "d" })).sees("MISSED_EVENTS", 3);
});

test("subscribers that share a name share the events, and see no gaps", async () => {
  const { publish, follow } = await setUp();
  const handled: number[] = [];
  const handler = ({ metadata }) => void handled.push(metadata.sequence);
  const sharers = [
    await follow({ durable: "d" }, handler),
    await follow({ durable: "d" }, handler),
  ];
  const sequences = Array.from({ length: 50 }, (_, at) => at + 1);
  await publish(sequences);
  await eventually(() => expect(handled).toEqual(sequences));
  expect(sharers.flatMap(({ log }) => log)).not.toContain("MISSED_EVENTS");
});

test("outlasts a restart of NATS, and the loss of all that it stored", async () => {
  const { nats, publish, follow } = await setUp();
  const subscribers = [await follow({ durable: "d" }), await follow({})];
  const allSee = (...want: unknown[]) => Promise.all(subscribers.map(({ sees }) => sees(...want)));
  await publish([1, 2]);
  await allSee(1, 2);

  await nats.stop();
  await nats.start();
  await publish([3]);
  await allSee(1, 2, 3);

  await nats.wipe();
  await publish([3, 4]);
  await allSee(1, 2, 3, 4);

  await nats.wipe();
  await publish([9]);
  await allSee(1, 2, 3, 4, "MISSED_EVENTS", 9);

  await nats.stop();
  await Promise.all(subscribers.map(({ close }) => close()));
});

test("says what is wrong with its options", async () => {
  const { nats, follow } = await setUp();
  await expect(follow({ durable: "a.b" })).rejects.toThrow('durable: "a.b" is not a name');
  await expect(follow({ durable: "d", from: "now" })).rejects.toThrow("never from now");
  await nats.stop();
  const natsUrl = nats.url.replace("//", "//me:hunter2@");
  await expect(follow({ natsUrl })).rejects.toThrow(`cannot reach NATS at ${nats.url}:`);
});
