import { OperatorError, UsageError } from "@paddock/runtime/errors";
import type { Database, Engine, Location } from "../engines/engine.ts";
import { openEngine } from "../engines/open.ts";
import { formatOf, HeadRow } from "../head.ts";
import { isServed, SERVED_FOR_MS } from "../members.ts";
import { ownSchema } from "../own-schema.ts";
import { beginRecovery } from "../recovery.ts";
import { migrate, refuseNewer, type Schema } from "../schema.ts";
import { Statements } from "../statements.ts";
import { Body, DUMP_FORMAT, Header, parseLine } from "./format.ts";

type Lines = AsyncIterable<string> | Iterable<string>;

export interface LoadOptions {
  /** False is for a dump that lacks nothing, so that its service need not recover. */
  readonly recover?: boolean;
  /** Drops the store that is there, unless it is being served. */
  readonly replace?: boolean;
  /** If this fails, so does the load. */
  readonly beforeCommit?: () => Promise<void>;
}

/**
 * Fills a store from a dump of either engine, all or nothing, and starts a new epoch. A dump from
 * an earlier version is migrated.
 */
export function loadStore(
  location: Location,
  serviceSchemas: readonly Schema[],
  lines: Lines,
  nowMs: number,
  { recover = true, replace = false, beforeCommit }: LoadOptions = {},
): Promise<void> {
  const { service } = location;
  const schemas = [ownSchema, ...serviceSchemas];
  return openEngine(location, "writer", async (engine) => {
    await engine.write(async (db) => {
      const replacedEpoch = await makeRoom(engine, db, service, replace);
      await fill(engine, db, { service, schemas }, lines);
      await migrate(engine, db, schemas);
      const head = await new HeadRow(engine).read(db, { lock: false });
      const epoch = Math.max(nowMs, head.epoch + 1, replacedEpoch + 1);
      await db
        .updateTable("head")
        .set({ epoch, format: formatOf(schemas) })
        .execute();
      if (recover) await beginRecovery(db, head, nowMs);
      await beforeCommit?.();
    });
    await engine.close();
  });
}

/** Gives the epoch of the store that it dropped, or 0. */
async function makeRoom(engine: Engine, db: Database, service: string, replace: boolean) {
  await engine.lockSchema(db);
  const tables = (await engine.tables.execute(db)).rows.map(({ name }) => name);
  if (!tables.includes("head")) return 0;
  const head = await new HeadRow(engine).read(db, { lock: true });
  if (!engine.exclusive && (await isServed(db, head.nowMs))) {
    throw new OperatorError(
      `${service} is being served from ${engine.description}: stop every replica, ` +
        `and wait ${SERVED_FOR_MS / 1000} s if one was killed`,
    );
  }
  if (!replace) {
    throw new OperatorError(
      `${engine.description} already holds a store of ${service}: ` +
        "restore somewhere else, or discard it with --replace",
    );
  }
  for (const table of tables) await db.schema.dropTable(table).execute();
  return head.epoch;
}

/** Makes the tables as they were in the dump's version, and inserts its rows. */
async function fill(
  engine: Engine,
  db: Database,
  { service, schemas }: { service: string; schemas: readonly Schema[] },
  lines: Lines,
): Promise<void> {
  const statements = new Statements();
  let number = 0;
  let loaded = 0;
  let promised: number | undefined;
  for await (const line of lines) {
    const damaged = `line ${++number} of the dump is damaged, or is not in the format ${DUMP_FORMAT}`;
    if (number === 1) {
      const header = parseLine(Header, line, damaged);
      if (header.service !== service) {
        throw new UsageError(`the dump is of ${header.service}, not of ${service}`);
      }
      refuseNewer(`the dump of ${service}`, header.versions, schemas);
      await migrate(engine, db, schemas, header.versions);
    } else if (line.trim() !== "") {
      const body = parseLine(Body, line, damaged);
      if ("totalRows" in body) {
        promised = body.totalRows;
      } else {
        const columns = Object.keys(body.rows[0] ?? {});
        await statements.insert(db, { table: body.table, columns }, body.rows);
        loaded += body.rows.length;
      }
    }
  }
  if (loaded !== promised) throw new UsageError("the dump is incomplete: nothing was loaded");
}
