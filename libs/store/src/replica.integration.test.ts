import { setTimeout as delay } from "node:timers/promises";
import { cleanUp, eventually } from "@paddock/testing";
import pg from "pg";
import { expect, test } from "vitest";
import { ANN_PUTS, lead, newLocation, openNotebook, throughProxy } from "../test/notebook.ts";
import { replayOf } from "./index.ts";

const heartbeatMs = 100;

async function pair() {
  const location = await newLocation("PostgreSQL");
  return [await openNotebook(location), await openNotebook(location)] as const;
}

test("writes on two replicas form one gapless order, and each decides on the latest", async () => {
  const books = await pair();
  await Promise.all(
    books.map(async ({ store, notes, set }) => {
      for (let turn = 0; turn < 30; turn++) {
        await store.write((tx) => set("count", Number(notes.get("count")?.text ?? 0) + 1)(tx));
      }
    }),
  );
  for (const book of books) expect(await book.texts()).toEqual({ count: 60 });
  expect(await books[0].edits()).toEqual(Array.from({ length: 60 }, (_, at) => at + 1));
});

test("a request that is sent to both replicas takes effect once", async () => {
  const books = await pair();
  const replay = replayOf({ call: ANN_PUTS, request: { requestId: "r" } });
  const sent = books.map(({ store, set }) => store.write(set("a", "x"), { replay }));
  expect([await Promise.all(sent), await books[0].edits()]).toEqual([[1, 1], [1]]);
});

test("a replica hears of another's commits without asking", async () => {
  const [writer, listener] = await pair();
  const heard = new Set<string>();
  listener.store.onChange(listener.notes, (id) => heard.add(id));
  // Repeated, since the listener's connection may still be opening.
  await eventually(async () => {
    await writer.put("a", "x");
    expect([...heard]).toEqual(["a"]);
  });
});

test.each([
  { way: "from the journal", trimmed: false, heard: ["changed", "deleted", "new"] },
  { way: "past the journal", trimmed: true, heard: ["changed", "deleted", "new", "same"] },
])("a replica that was cut off catches up $way, deletions included", async (want) => {
  const location = await newLocation("PostgreSQL");
  const proxy = await throughProxy(location);
  const [writer, behind] = [await openNotebook(location), await openNotebook(proxy.location)];
  for (const id of ["same", "changed", "deleted"]) await behind.put(id, "old");
  const heard: string[] = [];
  behind.store.onChange(behind.notes, (id) => heard.push(id));

  proxy.cut();
  await writer.store.write(() => writer.notes.delete("deleted"));
  if (want.trimmed) await writer.store.query((db) => db.deleteFrom("journal").execute());
  for (const id of ["changed", "new"]) await writer.put(id, "new");
  proxy.heal();

  expect(await eventually(behind.texts)).toEqual({ same: "old", changed: "new", new: "new" });
  expect(heard.toSorted()).toEqual(want.heard);
});

test("without its database a replica answers nothing, and it recovers by itself", async () => {
  const proxy = await throughProxy(await newLocation("PostgreSQL"));
  let outages = 0;
  const { store, put, texts, logs } = await openNotebook(proxy.location, {
    heartbeatMs,
    beforeBatch: (tx) => void (outages += Number(tx.afterOutage)),
  });
  const terms = lead(store);
  await put("a", "kept");

  proxy.cut();
  await expect(put("a", "lost")).rejects.toMatchObject({ status: "UNAVAILABLE" });
  await expect(texts()).rejects.toMatchObject({ status: "UNAVAILABLE" });
  expect(store.problem).toContain(`cannot use PostgreSQL at 127.0.0.1:${proxy.port}/`);
  await eventually(() => expect(terms.at(-1)?.signal.aborted).toBe(true));
  outages = 0;

  proxy.heal();
  await eventually(() => expect(store.problem).toBeUndefined());
  await eventually(() => expect(terms.at(-1)?.signal.aborted).toBe(false));
  expect(await texts()).toEqual({ a: "kept" });
  expect(outages).toBeGreaterThan(0);
  expect(logs.join()).toContain("accepts writes again");
});

test("time spent waiting for a stalled replica's lock counts as an outage", async () => {
  const location = await newLocation("PostgreSQL");
  let outages = 0;
  const { put } = await openNotebook(location, {
    heartbeatMs,
    beforeBatch: (tx) => void (outages += Number(tx.afterOutage)),
  });
  const stalled = new pg.Client(location.databaseUrl);
  await stalled.connect();
  cleanUp(() => stalled.end());
  await put("a", "before");
  await stalled.query("begin; select * from paddock_notebook.head for update");
  const waiting = put("a", "after");
  // The database's own clock must move.
  await delay(4 * heartbeatMs);
  outages = 0;
  await stalled.query("rollback");
  await waiting;
  expect(outages).toBeGreaterThan(0);
});

test("one replica leads, and hands over as it closes with no outage", async () => {
  const [first, second] = await pair();
  const [firstTerms, secondTerms] = [lead(first.store), lead(second.store)];
  await second.store.touch();
  expect([firstTerms.length, secondTerms.length]).toEqual([1, 0]);

  await first.store.close();
  const next = await second.store.write((tx) => [tx.afterOutage, tx.isAlive(first.store.member)]);
  expect(next).toEqual([false, false]);
  await eventually(() => expect(secondTerms[0]?.term).toBeGreaterThan(firstTerms[0]!.term));
});

test("a leader that falls silent is replaced, and its term's writes are then refused", async () => {
  const location = await newLocation("PostgreSQL");
  const proxy = await throughProxy(location);
  const first = await openNotebook(proxy.location, { heartbeatMs });
  const firstTerms = lead(first.store);
  const second = await openNotebook(location, { heartbeatMs });
  const secondTerms = lead(second.store);

  proxy.cut();
  const { term, signal } = firstTerms[0]!;
  await eventually(() => expect(secondTerms[0]?.term).toBeGreaterThan(term));
  await eventually(() => expect(signal.aborted).toBe(true));
  expect(await second.store.write((tx) => tx.isAlive(first.store.member))).toBe(false);

  proxy.heal();
  await eventually(() => first.put("a", "unfenced"));
  await expect(first.store.write(first.set("a", "fenced"), { term })).rejects.toMatchObject({
    reason: "LEADERSHIP_LOST",
  });
  expect(await second.texts()).toEqual({ a: "unfenced" });
});
