import { UsageError } from "@paddock/runtime/errors";
import { ManualClock } from "@paddock/testing";
import { describe, expect, test } from "vitest";
import {
  ANN_PUTS,
  type EngineName,
  ENGINES,
  newLocation,
  notebookSchema,
  openNotebook,
  shout,
  withMigration,
} from "../../test/notebook.ts";
import { dumpStore, fencingToken, loadStore, type Location, replayOf } from "../index.ts";

const SCHEMAS = [notebookSchema];
const LATER_MS = Date.UTC(2031, 0, 1);

async function dump(location: Location, schemas = SCHEMAS): Promise<string[]> {
  const lines: string[] = [];
  await dumpStore(location, schemas, (line) => void lines.push(line));
  return lines;
}

async function smallDump(engine: EngineName): Promise<string[]> {
  const location = await newLocation(engine);
  await (await openNotebook(location)).put("a", "quiet");
  return dump(location);
}

describe.each(ENGINES)("from %s", (from) => {
  test.each(ENGINES)("to %s, all comes back in a new epoch, with rising tokens", async (to) => {
    const [source, target] = [await newLocation(from), await newLocation(to)];
    const replay = replayOf({ call: ANN_PUTS, request: { requestId: "r" } });
    const book = await openNotebook(source);
    await book.store.write(book.set("", "a\0\ud800\n"), { replay });
    await Promise.all(
      Array.from({ length: 1100 }, (_, at) => book.put(`${"aBé"[at % 3]}${at}`, at)),
    );
    const [texts, edits, lines] = [await book.texts(), await book.edits(), await dump(source)];
    await Promise.all(Array.from({ length: 50 }, () => book.put("after the dump", "lost")));
    const lost = book.store.position;

    await loadStore(target, SCHEMAS, lines, LATER_MS);
    const loaded = await openNotebook(target);
    expect([await loaded.texts(), await loaded.edits()]).toEqual([texts, edits]);
    expect(await loaded.store.write(loaded.set("", "again"), { replay })).toBe(1);
    const { epoch, sequence } = loaded.store.position;
    expect([epoch, sequence]).toEqual([LATER_MS, 1101]);
    expect(fencingToken(epoch, sequence)).toBeGreaterThan(fencingToken(lost.epoch, lost.sequence));
  });

  test("a dump is of one moment, while writes go on", async () => {
    const location = await newLocation(from);
    const book = await openNotebook(location);
    await book.put("a", "x");
    const [before, during]: string[][] = [await dump(location), []];
    await dumpStore(location, SCHEMAS, async (line) => {
      await book.put(`n${during?.push(line)}`, "x");
    });
    expect(during).toEqual(before);
  });

  test("a store that is missing, or of another version, is not dumped", async () => {
    const location = await newLocation(from);
    await expect(dump(location)).rejects.toThrow(/^there is no store /);
    await openNotebook(location, { schema: withMigration(shout()) });
    await expect(dump(location)).rejects.toThrow("newer Paddock");
    await expect(dump(location, [withMigration(shout(), shout())])).rejects.toThrow(
      "older Paddock",
    );
  });
});

describe.each(ENGINES)("into %s", (engine) => {
  test("the epoch rises even if the clock is behind", async () => {
    const [source, target] = [await newLocation("libsql"), await newLocation(engine)];
    const { store } = await openNotebook(source);
    await loadStore(target, SCHEMAS, await dump(source), 0);
    expect((await openNotebook(target)).store.position.epoch).toBe(store.position.epoch + 1);
  });

  test("a recovery lasts across restarts, until a write that is kept finishes it", async () => {
    const target = await newLocation(engine);
    await loadStore(target, SCHEMAS, await smallDump("libsql"), LATER_MS);
    const restart = (nowMs: number) => openNotebook(target, { clock: new ManualClock(nowMs) });
    const first = await restart(LATER_MS + 1);
    await first.store.write((tx) => tx.finishRecovery(), { dryRun: true });
    await first.store.close();
    const second = await restart(LATER_MS + 2);
    expect(second.store.recovery).toEqual({
      backupAtMs: expect.closeTo(Date.now(), -5),
      lastToken: expect.any(Number),
      restoredAtMs: LATER_MS,
      servingSinceMs: LATER_MS + 2,
    });
    await second.store.write((tx) => tx.finishRecovery());
    await second.store.close();
    expect((await restart(LATER_MS + 3)).store.recovery).toBeUndefined();
  });

  test("a recovery knows the backup's last token, even after a second restore", async () => {
    const [source, target] = [await newLocation("libsql"), await newLocation(engine)];
    const book = await openNotebook(source);
    await book.put("a", "saved");
    const { epoch, sequence } = book.store.position;
    await loadStore(target, SCHEMAS, await dump(source), LATER_MS);
    await loadStore(target, SCHEMAS, await dump(target), LATER_MS, { replace: true });
    const { store } = await openNotebook(target);
    expect(store.recovery?.lastToken).toBe(fencingToken(epoch, sequence));
  });

  test("a dump from an older version is migrated", async () => {
    const [target, schema] = [await newLocation(engine), withMigration(shout())];
    await loadStore(target, [schema], await smallDump("libsql"), LATER_MS);
    expect(await (await openNotebook(target, { schema })).texts()).toEqual({ a: "QUIET" });
  });

  test("a bad dump loads nothing, so that a good one still can", async () => {
    const [target, lines] = [await newLocation(engine), await smallDump("libsql")];
    const edited = (from: string, to: string) => lines.map((line) => line.replace(from, to));
    const bad: [string[], string][] = [
      [[], "incomplete"],
      [lines.slice(0, -1), "incomplete"],
      [lines.toSpliced(2, 1), "incomplete"],
      [[...lines.slice(0, 2), lines[2]!.slice(0, -5)], "line 3 of the dump is damaged"],
      [["resources: []"], "line 1 of the dump is damaged"],
      [edited('"service":"notebook"', '"service":"quota"'), "is of quota, not of notebook"],
    ];
    for (const [input, message] of bad) {
      const loading = loadStore(target, SCHEMAS, input, LATER_MS);
      await expect(loading).rejects.toThrow(message);
      await expect(loading).rejects.toBeInstanceOf(UsageError);
    }
    const newer = edited('"notebook":1', '"notebook":2');
    await expect(loadStore(target, SCHEMAS, newer, LATER_MS)).rejects.toThrow("newer Paddock");
    await expect(dump(target)).rejects.toThrow(/^there is no store /);

    await loadStore(target, SCHEMAS, [`\uFEFF${lines[0]}\r`, ...lines.slice(1), ""], LATER_MS);
    expect(await (await openNotebook(target)).texts()).toEqual({ a: "quiet" });
  });

  test("a store that exists is never overwritten", async () => {
    const target = await newLocation(engine);
    const book = await openNotebook(target);
    await book.put("own", "x");
    await book.store.close();
    const loading = loadStore(target, SCHEMAS, await smallDump("libsql"), LATER_MS);
    await expect(loading).rejects.toThrow("already holds a store");
    expect(await (await openNotebook(target)).texts()).toEqual({ own: "x" });
  });
});
