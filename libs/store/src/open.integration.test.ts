import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { OperatorError } from "@paddock/runtime/errors";
import { freePortBase } from "@paddock/testing";
import { expect, test } from "vitest";
import { newLocation, openNotebook } from "../test/notebook.ts";
import { LOG_KEPT_BYTES, openLibsql } from "./engines/libsql.ts";

test("a data directory has one writer at a time", async () => {
  const location = await newLocation("libsql");
  for (const turn of [1, 2, 3]) {
    const book = await openNotebook(location);
    await expect(openNotebook(location)).rejects.toThrow(
      `another process is serving notebook from ${location.dataDir}`,
    );
    expect(await book.put("a", turn)).toBe(turn);
    await book.store.close();
  }
});

test("services share a data directory or a database, and see nothing of each other", async () => {
  for (const location of [await newLocation("libsql"), await newLocation("PostgreSQL")]) {
    await (await openNotebook(location)).put("a", "x");
    expect(await (await openNotebook({ ...location, service: "other" })).texts()).toEqual({});
  }
});

test("only their owner can read the files that hold data", async () => {
  const location = await newLocation("libsql");
  await (await openNotebook(location)).put("a", "x");
  const files = readdirSync(location.dataDir).filter((name) => name.startsWith("notebook.db"));
  const modes = files.map((name) => statSync(join(location.dataDir, name)).mode & 0o777);
  expect(modes).toEqual([0o600, 0o600, 0o600]);
});

test("after a close, the database file alone holds everything", async () => {
  const location = await newLocation("libsql");
  const book = await openNotebook(location);
  await book.put("a", "x");
  await book.store.close();
  const log = statSync(join(location.dataDir, "notebook.db-wal"), { throwIfNoEntry: false });
  expect(log?.size ?? 0).toBe(0);
});

test("a log that grew during a long read shrinks again", async () => {
  const location = await newLocation("libsql");
  const book = await openNotebook(location);
  const logBytes = () => statSync(join(location.dataDir, "notebook.db-wal")).size;
  const reader = openLibsql(location, "reader");
  await reader.snapshot(async (db) => {
    await db.selectFrom("head").selectAll().execute();
    for (let turn = 0; logBytes() <= LOG_KEPT_BYTES; turn++) {
      await book.put("a", `${turn % 10}`.repeat(2 ** 21));
    }
  });
  await reader.close();
  // One write empties the log, and the next starts it again.
  for (const text of ["x", "y"]) await book.put("a", text);
  expect(logBytes()).toBeLessThanOrEqual(LOG_KEPT_BYTES);
});

test("a file that is not a database is named, and left as it is", async () => {
  const location = await newLocation("libsql");
  const path = join(location.dataDir, "notebook.db");
  writeFileSync(path, "x".repeat(5000));
  await expect(openNotebook(location)).rejects.toThrow(
    `cannot use ${path}: file is not a database`,
  );
  expect(statSync(path).size).toBe(5000);
});

test("a database that is out of reach is named without its password", async () => {
  const port = await freePortBase();
  const databaseUrl = `postgres://ann:hunter2@127.0.0.1:${port}/fleet`;
  const opening = openNotebook({ ...(await newLocation("libsql")), databaseUrl });
  await expect(opening).rejects.toBeInstanceOf(OperatorError);
  await expect(opening).rejects.toThrow(
    new RegExp(`^cannot use PostgreSQL at 127.0.0.1:${port}/fleet: connect ECONNREFUSED [\\d.:]+$`),
  );
});
