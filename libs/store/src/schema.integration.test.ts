import { OperatorError } from "@paddock/runtime/errors";
import { eventually } from "@paddock/testing";
import { sql } from "kysely";
import { describe, expect, test, vi } from "vitest";
import { ENGINES, newLocation, openNotebook, shout, withMigration } from "../test/notebook.ts";

describe.each(ENGINES)("%s", (engine) => {
  async function storeWithNote() {
    const location = await newLocation(engine);
    const book = await openNotebook(location);
    await book.put("a", "quiet");
    await book.store.close();
    return location;
  }

  test("an upgrade keeps the data, and runs each migration once", async () => {
    const location = await storeWithNote();
    const ran = vi.fn(async () => {});
    const schema = withMigration(shout(ran));
    await (await openNotebook(location, { schema })).store.close();
    expect(await (await openNotebook(location, { schema })).texts()).toEqual({ a: "QUIET" });
    expect(ran).toHaveBeenCalledOnce();
  });

  test("a migration that fails takes the whole upgrade back", async () => {
    const location = await storeWithNote();
    const extra = withMigration(shout(), ({ createDocumentTables }) =>
      createDocumentTables(["extra"]),
    );
    const failing = [...extra.migrations, () => Promise.reject(new Error("no room"))];
    const opening = openNotebook(location, { schema: { ...extra, migrations: failing } });
    await expect(opening).rejects.toBeInstanceOf(OperatorError);
    await expect(opening).rejects.toThrow(/^cannot use .*: no room$/);

    const old = await openNotebook(location);
    expect(await old.texts()).toEqual({ a: "quiet" });
    await old.store.close();
    expect(await (await openNotebook(location, { schema: extra })).texts()).toEqual({ a: "QUIET" });
  });

  test("a store from a newer version is refused untouched", async () => {
    const [location, schema] = [await newLocation(engine), withMigration(shout())];
    const revisionOnOpening = async () => {
      const { store } = await openNotebook(location, { schema });
      const head = await store.query((db) => db.selectFrom("head").selectAll().execute());
      await store.close();
      return Number(head[0]?.revision);
    };
    const [first, second] = [await revisionOnOpening(), await revisionOnOpening()];
    await expect(openNotebook(location)).rejects.toThrow(
      /written by a newer Paddock \(its notebook tables are at version 2, and this one knows 1\)/,
    );
    expect((await revisionOnOpening()) - second).toBe(second - first);
  });
});

describe("replicas", () => {
  test("that start together on an empty database migrate it once", async () => {
    const location = await newLocation("PostgreSQL");
    const ran = vi.fn(async () => {});
    const schema = withMigration(shout(ran));
    const books = await Promise.all([1, 2, 3, 4].map(() => openNotebook(location, { schema })));
    expect(ran).toHaveBeenCalledOnce();
    expect(new Set(books.map(({ store }) => store.position.epoch)).size).toBe(1);
  });

  test("stop serving once another has upgraded the store", async () => {
    const location = await newLocation("PostgreSQL");
    const old = await openNotebook(location);
    await openNotebook(location, { schema: withMigration(shout()) });
    await expect(old.put("a", "x")).rejects.toThrow("upgrade this replica too");
    await expect(old.texts()).rejects.toThrow("upgrade this replica too");
    expect(old.store.problem).toContain("upgrade this replica too");
  });

  test("cannot slip a write in under a migration", async () => {
    const location = await newLocation("PostgreSQL");
    const old = await openNotebook(location);
    await old.put("a", "first");
    let outcome: unknown;
    const writeMeanwhile = async () => {
      void old.put("a", "second").then(
        () => (outcome = "acknowledged"),
        () => (outcome = "refused"),
      );
      const waiting = sql`select 1 from pg_stat_activity
        where datname = current_database() and wait_event_type = 'Lock'`;
      await eventually(async () => {
        const { rows } = await old.store.query((db) => waiting.execute(db));
        expect(outcome ?? rows[0]).toBeDefined();
      });
    };
    const upgraded = await openNotebook(location, { schema: withMigration(shout(writeMeanwhile)) });
    await eventually(() => expect(outcome).toBe("refused"));
    expect(await upgraded.texts()).toEqual({ a: "FIRST" });
  });
});
