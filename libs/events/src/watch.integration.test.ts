import { dumpStore, loadStore, type Location, type Store } from "@paddock/store";
import { cleanUp, eventually } from "@paddock/testing";
import { sql } from "kysely";
import { describe, expect, test } from "vitest";
import { ENGINES, newLocation, range, startNewsroom, TYPE } from "../test/newsroom.ts";
import { eventId, outboxSchema, watchEvents } from "./index.ts";

const EXPIRED = { status: "OUT_OF_RANGE", reason: "CURSOR_EXPIRED" };

/** Resolves once the watch has given its starting cursor. */
async function watch(store: Store, cursor: string) {
  const stop = new AbortController();
  cleanUp(() => stop.abort());
  const messages = watchEvents(store, cursor, (json) => json as { number: number }, stop.signal);
  const start = (await messages.next()).value;
  const take = async (count: number) => {
    const numbers = [];
    while (numbers.length < count) numbers.push((await messages.next()).value?.event?.number);
    return numbers;
  };
  return { start, messages, take, stop };
}

async function dump(location: Location): Promise<string[]> {
  const lines: string[] = [];
  await dumpStore(location, [outboxSchema], (line) => void lines.push(line));
  return lines;
}

describe.each(ENGINES)("%s", (engine) => {
  const fresh = async () => startNewsroom(await newLocation(engine));

  test("with no cursor it starts now, and ends when told to", async () => {
    const { store, record } = await fresh();
    await record();
    const { epoch } = store.position;
    const { start, messages, stop } = await watch(store, "");
    expect(start).toEqual({ cursor: `${epoch}-1` });

    const trace = { traceparent: `00-${"a".repeat(32)}-${"b".repeat(16)}-01`, tracestate: "k=v" };
    await record({ trace });
    const id = `${epoch}-2`;
    const metadata = { id, type: TYPE, subject: "story", epoch, sequence: 2, ...trace };
    expect((await messages.next()).value).toEqual({
      cursor: id,
      metadata: { ...metadata, time: expect.any(Date) },
      event: { number: 2 },
    });
    const waiting = messages.next();
    stop.abort();
    expect((await waiting).done).toBe(true);
  });

  test("from a cursor it misses nothing, through a backlog and concurrent writes", async () => {
    const { store, record, recordMany } = await fresh();
    await recordMany(600);
    const writers = range(1, 4).map(async () => {
      for (let turn = 0; turn < 25; turn++) await record();
    });
    const { take } = await watch(store, eventId({ ...store.position, sequence: 7 }));
    expect(await take(693)).toEqual(range(8, 700));
    await Promise.all(writers);
  });

  test('"recent" starts 200 events back, or at the oldest that is kept', async () => {
    const { store, recordMany, trimUpTo } = await fresh();
    await recordMany(205);
    expect(await (await watch(store, "recent")).take(1)).toEqual([6]);
    await trimUpTo(100);
    expect(await (await watch(store, "recent")).take(1)).toEqual([101]);
  });

  test('"earliest" starts at the oldest event kept, or now if none is', async () => {
    const { store, record, recordMany, trimUpTo } = await fresh();
    await recordMany(5);
    await trimUpTo(2);
    expect(await (await watch(store, "earliest")).take(3)).toEqual([3, 4, 5]);
    await trimUpTo(5);
    const { take } = await watch(store, "earliest");
    await record();
    expect(await take(1)).toEqual([6]);
  });

  test("a cursor expires once the event after it has gone", async () => {
    const { store, recordMany, trimUpTo } = await fresh();
    await recordMany(5);
    const after = (sequence: number) => watch(store, eventId({ ...store.position, sequence }));
    await trimUpTo(2);
    expect(await (await after(2)).take(1)).toEqual([3]);
    await expect((await after(1)).take(1)).rejects.toMatchObject(EXPIRED);
    await trimUpTo(5);
    await expect((await after(4)).take(1)).rejects.toMatchObject(EXPIRED);
  });

  test("a cursor from another store, from the future or from nowhere is refused", async () => {
    const { store } = await fresh();
    const { epoch } = store.position;
    for (const cursor of [`${epoch - 1}-0`, `${epoch + 1}-0`, `${epoch}-1`]) {
      await expect(watch(store, cursor)).rejects.toMatchObject(EXPIRED);
    }
    await expect(watch(store, "latest")).rejects.toMatchObject({
      status: "INVALID_ARGUMENT",
      details: { field: "cursor" },
    });
  });

  test("a restore expires cursors, and starts the earliest afresh", async () => {
    const [source, target] = [await newLocation(engine), await newLocation(engine)];
    const before = await startNewsroom(source);
    await before.recordMany(3);
    await loadStore(target, [outboxSchema], await dump(source), Date.now());
    const { store, record } = await startNewsroom(target);
    await record();
    await expect(watch(store, eventId(before.store.position))).rejects.toMatchObject(EXPIRED);
    expect(await (await watch(store, "earliest")).take(1)).toEqual([4]);
  });

  test("--event-limit bounds what the store keeps", async () => {
    const location = await newLocation(engine);
    const before = await startNewsroom(location);
    await before.recordMany(10);
    await before.stop();
    const { store } = await startNewsroom(location, { eventLimit: "3" });
    await eventually(async () => {
      expect(await (await watch(store, "earliest")).take(3)).toEqual([8, 9, 10]);
    });
  });
});

test("a watch on one replica has the writes of both, in one order", async () => {
  const location = await newLocation("PostgreSQL");
  const replicas = [await startNewsroom(location), await startNewsroom(location)];
  const { take } = await watch(replicas[1]!.store, "");
  const writers = replicas.map(async ({ record }) => {
    for (let turn = 0; turn < 30; turn++) await record();
  });
  expect(await take(60)).toEqual(range(1, 60));
  await Promise.all(writers);
});

test("an open watch expires as soon as the store is restored beneath it", async () => {
  const location = await newLocation("PostgreSQL");
  const { store, recordMany } = await startNewsroom(location);
  const backup = await dump(location);
  await recordMany(5);
  let failure: unknown;
  (await watch(store, "")).take(1).catch((error: unknown) => (failure = error));

  await store.query((db) => sql`alter schema paddock_news rename to replaced`.execute(db));
  await loadStore(location, [outboxSchema], backup, Date.now());
  await eventually(() => expect(failure).toMatchObject(EXPIRED));
});
