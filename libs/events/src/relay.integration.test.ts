import { dumpStore, loadStore } from "@paddock/store";
import { cleanUp, eventually, testNats } from "@paddock/testing";
import { connect, MsgHdrsImpl, nanos, type NatsConnection, type StoredMsg } from "nats";
import { expect, test } from "vitest";
import { ENGINES, newLocation, range, startNewsroom, TYPE } from "../test/newsroom.ts";
import { outboxSchema, startRelay } from "./index.ts";
import { readEvents } from "./outbox.ts";
import { publish } from "./publish.ts";

const STREAM = "PADDOCK_NEWS";

async function dial(url: string): Promise<NatsConnection> {
  const client = await connect({ servers: url, reconnect: false });
  cleanUp(() => client.close());
  return client;
}

async function stored(url: string): Promise<StoredMsg[]> {
  const client = await dial(url);
  const { streams } = await client.jetstreamManager();
  const { state } = await streams.info(STREAM);
  const places = state.messages === 0 ? [] : range(state.first_seq, state.last_seq);
  const messages = await Promise.all(places.map((seq) => streams.getMessage(STREAM, { seq })));
  await client.close();
  return messages;
}

/** Waits until the stream's events have exactly these sequences. */
function expectStream(url: string, sequences: number[]): Promise<StoredMsg[]> {
  return eventually(async () => {
    const events = (await stored(url)).filter(({ header }) => header?.has("ce-sequence"));
    expect(events.map(({ header }) => Number(header.get("ce-sequence")))).toEqual(sequences);
    return events;
  });
}

async function newsroomOnNats(flags = {}) {
  const [nats, location] = [await testNats(), await newLocation()];
  const room = await startNewsroom(location, { natsUrl: nats.url, ...flags });
  return { ...room, nats, url: nats.url, location };
}

test("an event is a CloudEvent in binary mode, on a stream with the service's retention", async () => {
  const { url, store, record } = await newsroomOnNats({ eventRetention: "1h", eventLimit: "50" });
  const trace = { traceparent: `00-${"a".repeat(32)}-${"b".repeat(16)}-01`, tracestate: "k=v" };
  await record({ subject: "é\r\n", body: { headline: "é" }, trace });
  const [message] = await expectStream(url, [1]);
  const { epoch } = store.position;
  expect([message?.subject, message?.json()]).toEqual([TYPE, { headline: "é" }]);
  const names = message!.header.keys().filter((name) => !name.startsWith("Nats-"));
  expect(Object.fromEntries(names.map((name) => [name, message?.header.get(name)]))).toEqual({
    "ce-specversion": "1.0",
    "ce-id": `${epoch}-1`,
    "ce-source": "/paddock/news",
    "ce-type": TYPE,
    "ce-subject": "%C3%A9%0D%0A",
    "ce-time": expect.stringMatching(/^\d{4}-.+T.+Z$/),
    "ce-sequence": "0000000000000001",
    "ce-epoch": String(epoch),
    "ce-datacontenttype": "application/json",
    ...trace,
  });
  const { streams } = await (await dial(url)).jetstreamManager();
  expect((await streams.info(STREAM)).config).toMatchObject({
    subjects: ["paddock.news.>"],
    storage: "file",
    max_age: nanos(3_600_000),
    max_msgs: 50,
  });
});

test.each(ENGINES)(
  "on %s, a burst arrives in order, and a restart repeats none",
  async (engine) => {
    const [{ url }, location] = [await testNats(), await newLocation(engine)];
    const first = await startNewsroom(location, { natsUrl: url });
    await first.recordMany(700);
    await first.stop();
    await (await startNewsroom(location, { natsUrl: url })).recordMany(10);
    await expectStream(url, range(1, 710));
  },
);

test("with NATS stopped, events wait and are counted, and follow when it returns", async () => {
  const { nats, url, recordMany, logs, metrics } = await newsroomOnNats();
  const unpublished = async () =>
    /^paddock_events_unpublished\S* (\d+)/m.exec(await metrics())?.[1];
  await recordMany(2);
  await expectStream(url, [1, 2]);
  await eventually(async () => expect(await unpublished()).toBe("0"));

  await nats.stop();
  await recordMany(3);
  await eventually(() => expect(logs()).toContain("events wait in the store"));
  expect(await unpublished()).toBe("3");
  await nats.start();
  await expectStream(url, range(1, 5));
  await eventually(() => expect(logs()).toContain("publishing to NATS again"));
});

test("a service starts without NATS", async () => {
  const nats = await testNats();
  await nats.stop();
  await (await startNewsroom(await newLocation(), { natsUrl: nats.url })).recordMany(2);
  await nats.start();
  await expectStream(nats.url, [1, 2]);
});

test("a NATS that has lost everything gets all that is kept", async () => {
  const { nats, url, recordMany } = await newsroomOnNats();
  await recordMany(3);
  await expectStream(url, [1, 2, 3]);
  await nats.wipe();
  await expectStream(url, [1, 2, 3]);
});

test("a stream that is deleted comes back whole with the next event", async () => {
  const { url, record } = await newsroomOnNats();
  await record();
  await expectStream(url, [1]);
  await (await (await dial(url)).jetstreamManager()).streams.delete(STREAM);
  await record();
  await expectStream(url, [1, 2]);
});

test("a purged stream does not hold up the next relay, though it remembers ids", async () => {
  const { url, location, recordMany, stop } = await newsroomOnNats();
  await recordMany(3);
  await expectStream(url, [1, 2, 3]);
  await stop();
  await (await (await dial(url)).jetstreamManager()).streams.purge(STREAM);
  await (await startNewsroom(location, { natsUrl: url })).record();
  await expectStream(url, [1, 2, 3, 4]);
});

test("strangers' messages on the stream cost no event its place", async () => {
  const { url, recordMany } = await newsroomOnNats();
  await recordMany(2);
  await expectStream(url, [1, 2]);
  const stranger = (await dial(url)).jetstream();
  const headers = MsgHdrsImpl.fromRecord({ "ce-id": ["2030-1"], "ce-source": ["/billing"] });
  await stranger.publish("paddock.news.hello", "no headers");
  await recordMany(5);
  await expectStream(url, range(1, 7));
  await stranger.publish(TYPE, "{}", { headers });
  await recordMany(5);
  await expectStream(url, range(1, 12));
});

test("two relays at once deliver each event once, in order", async () => {
  const { url, runtime, store, recordMany } = await newsroomOnNats();
  startRelay(runtime, store);
  for (let turn = 0; turn < 40; turn++) await recordMany(10);
  await expectStream(url, range(1, 400));
});

test("a deposed relay that wakes up adds nothing", async () => {
  const { url, runtime, store, recordMany } = await newsroomOnNats();
  await recordMany(5);
  await expectStream(url, range(1, 5));
  const stale = (await readEvents(store, 0)).slice(0, 2);
  const client = await dial(url);
  for (const last of [0, 1, 4]) await publish(client, runtime, stale, last).catch(() => undefined);
  await expectStream(url, range(1, 5));
});

test.each([
  { stream: "is ahead of the backup", relayed: 5, want: [1, 2, 3, 4, 5, 4] },
  { stream: "is behind the backup", relayed: 1, want: [1, 2, 3, 4] },
])("a restore goes on in a new epoch when the stream $stream", async ({ relayed, want }) => {
  const [{ url }, source, target] = [await testNats(), await newLocation(), await newLocation()];
  const backup: string[] = [];
  let room = await startNewsroom(source, { natsUrl: url });
  for (const sequence of range(1, 5)) {
    await room.record();
    if (sequence === 3) await dumpStore(source, [outboxSchema], (line) => void backup.push(line));
    if (sequence !== relayed) continue;
    await expectStream(url, range(1, relayed));
    await room.stop();
    room = await startNewsroom(source);
  }
  await loadStore(target, [outboxSchema], backup, Date.now());
  const restored = await startNewsroom(target, { natsUrl: url });
  await restored.record();
  const epochs = (await expectStream(url, want)).map(({ header }) =>
    Number(header.get("ce-epoch")),
  );
  expect(epochs.slice(-2)).toEqual([room.store.position.epoch, restored.store.position.epoch]);

  await room.stop();
  const superseded = await startNewsroom(source, { natsUrl: url });
  await superseded.record();
  await eventually(() => expect(superseded.logs()).toContain("holds later events than this store"));
  await expectStream(url, want);
});

test("a body that is too large for NATS is replaced, and holds nothing up", async () => {
  const { url, record } = await newsroomOnNats();
  const largest = "é".repeat((256 * 1024 - 2) / 2);
  for (const body of [largest, `${largest}x`, "x".repeat(2 ** 21), "small"]) await record({ body });
  const bodies = (await expectStream(url, [1, 2, 3, 4])).map((message) => message.json());
  expect(bodies).toEqual([largest, { truncated: true }, { truncated: true }, "small"]);
});

test.each([
  { trimmed: 4, want: [1, 5, 6] },
  { trimmed: 5, want: [1, 6] },
])("events that passed their retention unsent leave a gap, and a warning", async (given) => {
  const { nats, url, record, recordMany, trimUpTo, logs } = await newsroomOnNats();
  await record();
  await expectStream(url, [1]);
  await nats.stop();
  await recordMany(4);
  await trimUpTo(given.trimmed);
  await nats.start();
  await eventually(() => expect(logs()).toContain("events after number 1 passed their retention"));
  await record();
  await expectStream(url, given.want);
});
