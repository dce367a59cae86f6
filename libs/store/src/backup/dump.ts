import { codeOf, messageOf, OperatorError } from "@paddock/runtime/errors";
import { sql } from "kysely";
import type { Database, Engine, Location, Row } from "../engines/engine.ts";
import { describeFailure, MissingStoreError } from "../engines/failure.ts";
import { openEngine } from "../engines/open.ts";
import { HeadRow } from "../head.ts";
import { isServed } from "../members.ts";
import { ownSchema } from "../own-schema.ts";
import { latestVersions, readVersions, refuseNewer, type Schema } from "../schema.ts";
import { type BackupEntry, DUMP_FORMAT } from "./format.ts";

const ROWS_PER_LINE = 500;
/** A line passes this only by its last row. */
const BYTES_PER_LINE = 2 ** 20;

export interface Dump {
  readonly entry: BackupEntry;
  readonly lines: AsyncIterable<string>;
}

/** Holds a store at one moment, for as long as `use` takes. The service can run meanwhile. */
export function withDump<T>(
  location: Location,
  serviceSchemas: readonly Schema[],
  use: (dump: Dump) => Promise<T>,
): Promise<T> {
  const { service } = location;
  const schemas = [ownSchema, ...serviceSchemas];
  return openEngine(location, "reader", async (engine) => {
    const result = await engine.snapshot(async (db) => {
      const versions = await readVersions(db).catch((error: unknown) => {
        throw isMissingTable(error) ? new MissingStoreError(service, engine.description) : error;
      });
      refuseNewer(engine.description, versions, schemas);
      if (Object.entries(latestVersions(schemas)).some(([name, last]) => versions[name] !== last)) {
        throw new OperatorError(
          `the store of ${service} in ${engine.description} is from an older Paddock: back it up with that`,
        );
      }
      const head = await new HeadRow(engine).read(db, { lock: false });
      const time = new Date(head.committedAtMs).toISOString();
      const entry = { service, time, serving: await isServed(db, head.nowMs) };
      const header = { format: DUMP_FORMAT, service, versions };
      return use({ entry, lines: linesOf(engine, db, header, schemas) });
    });
    await engine.close();
    return result;
  });
}

/** Writes one store as it was at one moment. */
export function dumpStore(
  location: Location,
  serviceSchemas: readonly Schema[],
  writeLine: (line: string) => Promise<void> | void,
): Promise<void> {
  return withDump(location, serviceSchemas, async ({ lines }) => {
    for await (const line of lines) await writeLine(line);
  });
}

function isMissingTable(error: unknown): boolean {
  return codeOf(error) === "42P01" || messageOf(error).startsWith("no such table");
}

async function* linesOf(engine: Engine, db: Database, header: object, schemas: readonly Schema[]) {
  yield JSON.stringify(header);
  let totalRows = 0;
  try {
    for (const [table, key] of schemas.flatMap(({ dumped }) => Object.entries(dumped))) {
      for await (const rows of pagesOf(db, table, key)) {
        yield JSON.stringify({ table, rows });
        totalRows += rows.length;
      }
    }
  } catch (cause) {
    // Several stores may be open, so the failure is named here.
    throw new OperatorError(describeFailure(engine.description, cause), { cause });
  }
  yield JSON.stringify({ totalRows });
}

/** One row can hold megabytes, so sizes are read first. */
async function* pagesOf(
  db: Database,
  table: string,
  key: readonly string[],
): AsyncGenerator<Row[]> {
  const sample = await db.selectFrom(table).selectAll().limit(1).executeTakeFirst();
  if (!sample) return;
  const lengths = Object.keys(sample).map(
    (column) => sql`coalesce(octet_length(cast(${sql.ref(column)} as text)), 0)`,
  );
  const size = sql<number>`${sql.join(lengths, sql` + `)}`.as("size");
  const columns = sql.join(key.map((column) => sql.ref(column)));
  const all = db.selectFrom(table).orderBy(columns);
  for (let rest = all; ;) {
    const sizes = await rest.select(size).limit(ROWS_PER_LINE).execute();
    if (sizes.length === 0) return;
    for (const count of pageLengths(sizes)) {
      const rows: Row[] = await rest.selectAll().limit(count).execute();
      yield rows;
      const last = sql.join(key.map((column) => rows.at(-1)?.[column]));
      rest = all.where(sql<boolean>`(${columns}) > (${last})`);
    }
  }
}

function* pageLengths(rows: readonly { size: number }[]): Generator<number> {
  let count = 0;
  let bytes = 0;
  for (const { size } of rows) {
    count += 1;
    bytes += size;
    if (bytes < BYTES_PER_LINE) continue;
    yield count;
    count = bytes = 0;
  }
  if (count > 0) yield count;
}
