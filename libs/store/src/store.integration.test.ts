import { hash } from "node:crypto";
import { Refusal } from "@paddock/runtime/refusal";
import { ManualClock } from "@paddock/testing";
import { describe, expect, test } from "vitest";
import { ANN_PUTS, EDITS, ENGINES, lead, newLocation, openNotebook } from "../test/notebook.ts";
import { openEngine } from "./engines/open.ts";
import { formatOf } from "./head.ts";
import { replayOf, type Batch } from "./index.ts";
import { LARGEST_KEY_BYTES } from "./memory/tables.ts";
import { ownSchema } from "./own-schema.ts";
import { Store } from "./store.ts";

const UNAVAILABLE = { status: "UNAVAILABLE", reason: "STORE_UNAVAILABLE" };
const once = (requestId: string, text = "") => {
  const request = { requestId, text };
  return { replay: replayOf({ call: ANN_PUTS, request }) };
};

describe.each(ENGINES)("%s", (engine) => {
  const fresh = async () => openNotebook(await newLocation(engine));

  test("writes that arrive together share a commit, in order, and outlast a restart", async () => {
    const location = await newLocation(engine);
    const book = await openNotebook(location);
    let commits = 0;
    book.store.onCommit(() => commits++);
    const numbers = Array.from({ length: 300 }, (_, at) => at + 1);
    expect(await Promise.all(numbers.map((n) => book.put(`n${n}`, n)))).toEqual(numbers);
    expect(commits).toBe(1);
    await book.store.write(() => book.notes.delete("n1"));
    const [texts, { epoch }] = [await book.texts(), book.store.position];
    await book.store.close();

    const again = await openNotebook(location);
    expect(await again.texts()).toEqual(texts);
    expect(Object.keys(texts)).toHaveLength(299);
    expect(await again.edits()).toEqual(numbers);
    expect(again.store.position).toMatchObject({ epoch, sequence: 300 });
  });

  test("more writes than a batch holds, and more rows than a page, all come back", async () => {
    const location = await newLocation(engine);
    const book = await openNotebook(location);
    await Promise.all(Array.from({ length: 4000 }, (_, at) => book.put(`n${at}`, at)));
    await book.store.close();
    expect((await openNotebook(location)).notes.size).toBe(4000);
  });

  test("a decision that refuses, throws or is a dry run leaves nothing in its batch", async () => {
    const { store, set, put, texts, edits } = await fresh();
    const [refusal, bug] = [new Refusal("NO", "no"), new Error("a bug")];
    const outcomes = await Promise.allSettled([
      put("a", "kept"),
      store.write((tx) => set("a", "refused")(tx) && refusal),
      store.write((tx) => {
        set("b", "thrown")(tx);
        throw bug;
      }),
      store.write(set("c", "dry"), { dryRun: true }),
      put("d", "kept"),
    ]);
    const results = outcomes.map((each) => ("value" in each ? each.value : each.reason));
    expect(results).toEqual([1, refusal, bug, 2, 2]);
    expect(await texts()).toEqual({ a: "kept", d: "kept" });
    expect(await edits()).toEqual([1, 2]);
  });

  test("a failed commit leaves memory as it was, and is reported until one succeeds", async () => {
    const { store, put, texts, edits, logs } = await fresh();
    await put("a", "before");
    const heard: string[] = [];
    store.onCommit(() => heard.push("commit"));
    const clash = (tx: Batch) => tx.append(EDITS, { number: 1, time: 0, note: null });
    const outcomes = await Promise.allSettled([put("a", "secret"), store.write(clash)]);
    expect(outcomes).toMatchObject([{ reason: UNAVAILABLE }, { reason: UNAVAILABLE }]);
    expect(await texts()).toEqual({ a: "before" });
    expect([heard, store.position.sequence]).toEqual([[], 1]);
    expect(store.problem).toMatch(/^cannot use /);

    expect(await put("b", "after")).toBe(2);
    expect([store.problem, await edits()]).toEqual([undefined, [1, 2]]);
    expect(logs.join()).not.toContain("secret");
  });

  test("a commit whose answer was lost is picked up, and its retry is a replay", async () => {
    const location = await newLocation(engine);
    await (await openNotebook(location)).store.close();
    let loseAnswer = false;
    const { store, set, texts, edits } = await openNotebook(location, {
      open: (_, schemas, options) =>
        openEngine(location, "writer", async (real) => {
          const write: typeof real.write = async (work) => {
            const result = await real.write(work);
            if (loseAnswer) throw new Error("the connection broke");
            return result;
          };
          const opened = new Store({ ...real, write }, formatOf([ownSchema, ...schemas]), options);
          await opened.start();
          return opened;
        }),
    });
    loseAnswer = true;
    await expect(store.write(set("a", "x"), once("r"))).rejects.toMatchObject(UNAVAILABLE);
    loseAnswer = false;
    expect(await texts()).toEqual({ a: "x" });
    expect(await store.write(set("a", "x"), once("r"))).toBe(1);
    expect(await edits()).toEqual([1]);
  });

  test("a listener that throws fails no write, and silences no other listener", async () => {
    const { store, notes, put, logs } = await fresh();
    const heard: string[] = [];
    store.onCommit(() => {
      throw new Error("a bug");
    });
    store.onChange(notes, (id) => heard.push(id));
    expect(await put("a", "x")).toBe(1);
    expect([heard, store.problem]).toEqual([["a"], undefined]);
    expect(logs.join()).toContain("a bug");
  });

  test("a request takes effect once: within a batch, later, and after a restart", async () => {
    const location = await newLocation(engine);
    const send = ({ store, set }: typeof book) => store.write(set("a", "x"), once("r"));
    const book = await openNotebook(location);
    expect([...(await Promise.all([send(book), send(book)])), await send(book)]).toEqual([1, 1, 1]);
    await book.store.close();
    const again = await openNotebook(location);
    expect([await send(again), await again.edits()]).toEqual([1, [1]]);
  });

  test("an id that is reused for another request is refused", async () => {
    const { store, set, texts } = await fresh();
    await store.write(set("a", "x"), once("r", "x"));
    await expect(store.write(set("a", "y"), once("r", "y"))).rejects.toMatchObject({
      reason: "REQUEST_ID_REUSED",
      details: { field: "request_id" },
    });
    expect(await texts()).toEqual({ a: "x" });
  });

  test("a refusal or a dry run does not use up its request id", async () => {
    const { store, set, texts } = await fresh();
    await store.write(() => new Refusal("NO", "no"), once("r"));
    await store.write(set("a", "dry"), { ...once("r"), dryRun: true });
    await store.write(set("a", "real"), once("r"));
    expect(await texts()).toEqual({ a: "real" });
  });

  test("any text in a document, a result or a request id comes back as it went in", async () => {
    const location = await newLocation(engine);
    const awkward = ["a\0b", "\ud800", "x\udc00", "\u{1f40e}", "'; --", "\\u0000", "1.0", "\u2028"];
    const text = Object.fromEntries([...awkward, "__proto__"].map((each) => [each, each]));
    const keys = ["", "__proto__", "007", "1e3", "\u{1f40e}", "\uffff", "'"];
    const book = await openNotebook(location);
    for (const key of keys) await book.put(key, text);
    await book.store.write(() => text, once(awkward.join()));
    await book.store.close();

    const again = await openNotebook(location);
    const stored = keys.map((key) => JSON.stringify(again.notes.get(key)?.text));
    expect(stored).toEqual(keys.map(() => JSON.stringify(text)));
    const replayed = await again.store.write(() => ({}), once(awkward.join()));
    expect(JSON.stringify(replayed)).toBe(JSON.stringify(text));
  });

  test.each(["a\0b", "a\ud800b"])(
    "%j is refused as a key, mended in a log, and fails no batch",
    async (bad) => {
      const { store, notes, put, texts } = await fresh();
      const outcomes = await Promise.allSettled([
        store.write(() => notes.put({ id: bad, text: "" })),
        store.write((tx) => tx.append(EDITS, { number: 9, time: 0, note: bad })),
        put("a", "x"),
      ]);
      const refused = { reason: { message: expect.stringContaining("NUL or a lone surrogate") } };
      expect(outcomes).toMatchObject([refused, { status: "fulfilled" }, { value: 1 }]);
      const logged = await store.query((db) =>
        db.selectFrom("edits").select("note").where("number", "=", 9).execute(),
      );
      expect(logged).toEqual([{ note: "a\uFFFDb" }]);
      expect(await texts()).toEqual({ a: "x" });
    },
  );

  test("the largest key is stored, and a larger one fails no batch", async () => {
    const { put, texts } = await fresh();
    // Digests do not compress.
    const digests = Array.from({ length: 100 }, (_, at) => hash("sha256", `${at}`, "base64"));
    const largest = digests.join("").slice(0, LARGEST_KEY_BYTES);
    const outcomes = await Promise.allSettled([put(`語${largest.slice(2)}`, 1), put(largest, 2)]);
    const refused = { reason: { message: expect.stringContaining("cannot be over") } };
    expect(outcomes).toMatchObject([refused, { status: "fulfilled" }]);
    expect(await texts()).toEqual({ [largest]: 2 });
  });

  test("what time has decided comes first, and stays if the decision after it refuses", async () => {
    const clock = new ManualClock(1000);
    const book = await openNotebook(await newLocation(engine), {
      clock,
      beforeBatch: (tx) => {
        if (tx.nowMs === 2000) book.notes.put({ id: "due", text: 1 });
      },
    });
    clock.set(2000);
    const refusal = await book.store.write(() => new Refusal("NO", `saw ${book.notes.size}`));
    clock.set(3000);
    expect([refusal.message, await book.texts()]).toEqual(["saw 1", { due: 1 }]);
  });

  test("the first batch after a restart is after an outage, and the next is not", async () => {
    const location = await newLocation(engine);
    await (await openNotebook(location)).store.close();
    const seen: boolean[] = [];
    const book = await openNotebook(location, { beforeBatch: (tx) => seen.push(tx.afterOutage) });
    await book.put("a", "x");
    expect(seen).toEqual([true, false]);
  });

  test("a restart starts a greater term, and fences out writes of the last one", async () => {
    const location = await newLocation(engine);
    const book = await openNotebook(location);
    const [first] = lead(book.store);
    await book.store.close();
    expect(first?.signal.aborted).toBe(true);

    const { store, set } = await openNotebook(location);
    const [second] = lead(store);
    expect(second?.term).toBeGreaterThan(first!.term);
    await expect(store.write(set("a", "old"), { term: first?.term })).rejects.toMatchObject({
      reason: "LEADERSHIP_LOST",
    });
    expect(await store.write(set("a", "new"), { term: second?.term })).toBe(1);
  });

  test("closing finishes the writes that wait, and refuses later ones", async () => {
    const location = await newLocation(engine);
    const { store, put } = await openNotebook(location);
    const [waiting, closed] = [put("a", "x"), store.close()];
    await expect(put("b", "late")).rejects.toMatchObject(UNAVAILABLE);
    await closed;
    expect(await waiting).toBe(1);
    expect(await (await openNotebook(location)).texts()).toEqual({ a: "x" });
  });
});
