import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { ENGINES, newLocation, notebookSchema, openNotebook } from "../../test/notebook.ts";
import { type Location, restoreBackup, type ServiceStore, writeBackup } from "../index.ts";
import type { RestoreOptions } from "./restore.ts";

const storesAt = (place: Location): ServiceStore[] =>
  ["one", "two"].map((service) => ({ location: { ...place, service }, schemas: [notebookSchema] }));

async function backupOf(place: Location, skipMissing = false): Promise<Buffer> {
  const output = new PassThrough();
  const writing = writeBackup(storesAt(place), output, { skipMissing });
  return (await Promise.all([buffer(output), writing]))[0];
}

const restore = (bytes: Buffer, place: Location, options: Partial<RestoreOptions> = {}) =>
  restoreBackup(Readable.from([bytes]), storesAt(place), { nowMs: 0, ...options });

/** Two stores that are being served, each with one note. */
async function serve(place: Location, text = "saved") {
  const books = await Promise.all(storesAt(place).map(({ location }) => openNotebook(location)));
  await Promise.all(books.map((book, at) => book.put(`note-${at}`, text)));
  return { books, stop: () => Promise.all(books.map(({ store }) => store.close())) };
}

async function textsAt(place: Location) {
  const books = await Promise.all(storesAt(place).map(({ location }) => openNotebook(location)));
  return Promise.all(books.map((book) => book.texts()));
}

async function liveBackup(): Promise<Buffer> {
  const source = await newLocation("libsql");
  await serve(source);
  return backupOf(source);
}

describe.each(ENGINES)("on %s", (engine) => {
  test("a bad backup restores no service, even if only its last bytes are bad", async () => {
    const [good, target] = [await liveBackup(), await newLocation(engine)];
    const text = gunzipSync(good).toString();
    // Uncompressed, since what a wrong bit does to compressed data depends on the data.
    const stored = gzipSync(text, { level: 0 });
    const flipped = (at: number) => Buffer.from(stored.with(at, stored.at(at)! ^ 1));
    const bad: [Buffer, string][] = [
      [Buffer.alloc(0), "cut short"],
      [good.subarray(0, good.length / 2), "cut short"],
      [good.subarray(0, -1), "cut short"],
      [gzipSync(text.replace(/.*\n$/, "")), "cut short"],
      [Buffer.concat([good, Buffer.from("\n")]), "a byte added at its end"],
      [flipped(-6), "is damaged"],
      [flipped(-40), "is damaged"],
      [Buffer.concat([good, good]), "goes on past its end"],
      [Buffer.from(text), "it has been unpacked"],
      [Buffer.concat([good, Buffer.from("pod deleted\n")]), "mixed with other output"],
      [gzipSync("resources: []\n"), "not a backup"],
    ];
    for (const [bytes, message] of bad) {
      await expect(restore(bytes, target, { verifyOnly: true })).rejects.toThrow(message);
      await expect(restore(bytes, target)).rejects.toThrow(message);
    }
    await restore(good, target, { verifyOnly: true });
    await expect(backupOf(target, true)).rejects.toThrow("no service has a store");

    await restore(good, target);
    expect(await textsAt(target)).toEqual([{ "note-0": "saved" }, { "note-1": "saved" }]);
  });

  test("a store is replaced only when asked, once stopped, and by a whole backup", async () => {
    const [backup, target] = [await liveBackup(), await newLocation(engine)];
    const { books, stop } = await serve(target, "later");
    await books[0]!.store.close();
    await expect(restore(backup, target, { replace: true })).rejects.toThrow(
      /serving two|two is being served/,
    );
    await stop();
    await expect(restore(backup, target)).rejects.toThrow("already holds a store of one");
    await expect(restore(backup.subarray(0, -1), target, { replace: true })).rejects.toThrow("cut");

    await restore(backup, target, { replace: true, services: ["two"] });
    expect(await textsAt(target)).toEqual([{ "note-0": "later" }, { "note-1": "saved" }]);
  });

  test("large rows make short lines", async () => {
    const source = await newLocation(engine);
    const [book] = (await serve(source)).books;
    const large = "é".repeat(300_000);
    await Promise.all(Array.from({ length: 7 }, (_, at) => book!.put(`z${at}`, large)));
    const [backup, target] = [await backupOf(source), await newLocation("libsql")];
    const lengths = gunzipSync(backup)
      .toString()
      .split("\n")
      .map((line) => Math.floor(line.length / large.length));
    expect(lengths.filter(Boolean)).toEqual([2, 2, 2, 1]);
    await restore(backup, target);
    expect((await textsAt(target))[0]).toEqual(await book!.texts());
  });
});

test("a backup is whole in spite of padding after it, and at no shorter length", async () => {
  const [good, target] = [await liveBackup(), await newLocation("libsql")];
  const padded = Buffer.concat([good, Buffer.alloc(512)]);
  expect(await restore(padded, target)).toHaveLength(2);
  for (let length = 0; length < good.length; length++) {
    const checking = restore(good.subarray(0, length), target, { verifyOnly: true });
    await expect(checking).rejects.toThrow("cut short");
  }
});

test("a damaged store says how to restore in its place", async () => {
  const [backup, target] = [await liveBackup(), await newLocation("libsql")];
  const path = join(target.dataDir, "two.db");
  writeFileSync(path, "x".repeat(5000));
  await expect(restore(backup, target, { replace: true })).rejects.toThrow(
    `${path}: file is not a database (to restore a backup, first move it`,
  );
  renameSync(path, `${path}.damaged`);
  await restore(backup, target, { replace: true });
  expect(await textsAt(target)).toEqual([{ "note-0": "saved" }, { "note-1": "saved" }]);
});

test("the epoch passes that of the store that is replaced", async () => {
  const [backup, target] = [await liveBackup(), await newLocation("libsql")];
  const laterMs = Date.UTC(2040, 0, 1);
  await restore(backup, target, { nowMs: laterMs });
  await restore(backup, target, { replace: true });
  const { store } = await openNotebook({ ...target, service: "one" });
  expect(store.position.epoch).toBe(laterMs + 1);
});

test("recovery can be skipped only for a backup of stopped services", async () => {
  const [source, target] = [await newLocation("libsql"), await newLocation("libsql")];
  const { stop } = await serve(source);
  const whileServing = await backupOf(source);
  await expect(restore(whileServing, target, { recover: false })).rejects.toThrow("was serving");
  await stop();
  await restore(await backupOf(source), target, { recover: false });
  expect((await openNotebook({ ...target, service: "one" })).store.recovery).toBeUndefined();
});

test("a service with no store is left out, or is an error if it was asked for", async () => {
  const source = await newLocation("libsql");
  await openNotebook({ ...source, service: "one" });
  await expect(backupOf(source)).rejects.toThrow("there is no store of two");
  const restoring = restore(await backupOf(source, true), source, { services: ["two"] });
  await expect(restoring).rejects.toThrow("the backup has no two, only one");
});
