import { codeOf, messageOf, OperatorError, UsageError } from "@paddock/runtime/errors";
import { sql } from "kysely";
import { z } from "zod";
import type { Database, Location, Row } from "./engines/engine.ts";
import { openEngine } from "./engines/open.ts";
import { formatOf } from "./head.ts";
import { ownSchema } from "./own-schema.ts";
import { beginRecovery } from "./recovery.ts";
import { latestVersions, migrate, readVersions, refuseNewer, type Schema } from "./schema.ts";
import { Statements } from "./statements.ts";

// A dump is JSON lines: a header, any number of lines of rows, and a trailer that counts the rows.
const FORMAT = "paddock-dump/1";
const ROWS_PER_LINE = 500;

const Header = z.object({
  format: z.literal(FORMAT),
  service: z.string(),
  versions: z.record(z.string(), z.int()),
});
const Body = z.union([
  z.object({
    table: z.string().regex(/^\w+$/),
    rows: z.array(z.record(z.string(), z.union([z.string(), z.number(), z.null()]))),
  }),
  z.object({ totalRows: z.int() }),
]);

/** Writes a store as it was at one moment. It can run while the service does. */
export function dumpStore(
  location: Location,
  serviceSchemas: readonly Schema[],
  writeLine: (line: string) => Promise<void> | void,
): Promise<void> {
  const schemas = [ownSchema, ...serviceSchemas];
  return openEngine(location, "reader", async (engine) => {
    await engine.snapshot(async (db) => {
      const versions = await readVersions(db).catch((error: unknown) => {
        if (!isMissingTable(error)) throw error;
        throw new OperatorError(
          `there is no store of ${location.service} in ${engine.description}`,
        );
      });
      refuseNewer(engine.description, versions, schemas);
      if (Object.entries(latestVersions(schemas)).some(([name, last]) => versions[name] !== last)) {
        throw new OperatorError(
          `${engine.description} is from an older Paddock: dump it with that`,
        );
      }
      await writeLine(JSON.stringify({ format: FORMAT, service: location.service, versions }));
      let totalRows = 0;
      for (const [table, key] of schemas.flatMap(({ dumped }) => Object.entries(dumped))) {
        for await (const rows of pagesOf(db, table, key)) {
          await writeLine(JSON.stringify({ table, rows }));
          totalRows += rows.length;
        }
      }
      await writeLine(JSON.stringify({ totalRows }));
    });
    await engine.close();
  });
}

function isMissingTable(error: unknown): boolean {
  return codeOf(error) === "42P01" || messageOf(error).startsWith("no such table");
}

async function* pagesOf(
  db: Database,
  table: string,
  key: readonly string[],
): AsyncGenerator<Row[]> {
  const columns = sql.join(key.map((column) => sql.ref(column)));
  const first = db.selectFrom(table).selectAll().orderBy(columns).limit(ROWS_PER_LINE);
  let rows = await first.execute();
  while (rows.length > 0) {
    yield rows;
    const last = rows.at(-1);
    const values = sql.join(key.map((column) => last?.[column]));
    rows = await first.where(sql<boolean>`(${columns}) > (${values})`).execute();
  }
}

/**
 * Fills an empty store from a dump of either engine, all or nothing, and starts a new epoch.
 * A dump from an earlier version is migrated. `recover: false` is for a dump that lacks nothing.
 */
export function loadStore(
  location: Location,
  serviceSchemas: readonly Schema[],
  lines: AsyncIterable<string> | Iterable<string>,
  nowMs: number,
  { recover = true }: { recover?: boolean } = {},
): Promise<void> {
  const schemas = [ownSchema, ...serviceSchemas];
  return openEngine(location, "writer", async (engine) => {
    await engine.write(async (db) => {
      const statements = new Statements();
      let number = 0;
      let loaded = 0;
      let promised: number | undefined;
      for await (const line of lines) {
        if (++number === 1) {
          const { service, versions } = parseLine(Header, line, number);
          if (service !== location.service) {
            throw new UsageError(`the dump is of ${service}, not of ${location.service}`);
          }
          refuseNewer("the dump", versions, schemas);
          if (Object.keys(await migrate(engine, db, schemas, versions)).length > 0) {
            throw new OperatorError(
              `${engine.description} already holds a store: load into a new one`,
            );
          }
        } else if (line.trim() !== "") {
          const body = parseLine(Body, line, number);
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
      await migrate(engine, db, schemas);
      const head = await db.selectFrom("head").selectAll().executeTakeFirstOrThrow();
      const epoch = Math.max(nowMs, Number(head.epoch) + 1);
      await db
        .updateTable("head")
        .set({ epoch, format: formatOf(schemas) })
        .execute();
      if (recover) await beginRecovery(db, Number(head.committed_at), nowMs);
    });
    await engine.close();
  });
}

function parseLine<T>(schema: z.ZodType<T>, line: string, number: number): T {
  try {
    return schema.parse(JSON.parse(line.replace(/^\uFEFF/, "")));
  } catch {
    // The parser's message could quote user data.
    throw new UsageError(
      `line ${number} of the dump is damaged, or is not in the format ${FORMAT}`,
    );
  }
}
