import { OperatorError } from "@paddock/runtime/errors";
import { type RawBuilder, sql } from "kysely";
import type { Database, Engine } from "./engines/engine.ts";
import { createDocumentTables, createTable, type TableShape } from "./tables.ts";

export interface MigrationTools {
  readonly db: Database;
  /** The type for every text column. Numbers are `bigint`. */
  readonly text: RawBuilder<unknown>;
  readonly createTable: <Column extends string>(
    name: string,
    shape: TableShape<Column>,
  ) => Promise<void>;
  /** Creates the SQL side of tables that live in memory. */
  readonly createDocumentTables: (names: readonly string[]) => Promise<void>;
}

/** The tables of a service, or of a library that keeps some in each service's store. */
export interface Schema {
  readonly name: string;
  /** The first is version 1. Once released, a migration never changes. */
  readonly migrations: readonly ((tools: MigrationTools) => Promise<void>)[];
  /** The tables that a dump holds, each with the columns of its primary key. */
  readonly dumped: Readonly<Record<string, readonly string[]>>;
}

/** The entries of `dumped` for tables that live in memory. */
export function documentKeys(tables: readonly string[]): Schema["dumped"] {
  return Object.fromEntries(tables.map((table) => [table, ["key"]]));
}

export type Versions = Readonly<Record<string, number>>;

export function latestVersions(schemas: readonly Schema[]): Versions {
  return Object.fromEntries(schemas.map(({ name, migrations }) => [name, migrations.length]));
}

export async function readVersions(db: Database): Promise<Versions> {
  const rows = await db.selectFrom("schema_versions").selectAll().execute();
  return Object.fromEntries(rows.map((row) => [String(row.name), Number(row.version)]));
}

export function refuseNewer(what: string, found: Versions, schemas: readonly Schema[]): void {
  const known = latestVersions(schemas);
  for (const [name, version] of Object.entries(found)) {
    if (version > (known[name] ?? 0)) {
      throw new OperatorError(
        `${what} was written by a newer Paddock (its ${name} tables are at version ${version}, ` +
          `and this one knows ${known[name] ?? 0}): upgrade Paddock`,
      );
    }
  }
}

/** Within a write: brings the tables up to `target`, and returns the versions that it found. */
export async function migrate(
  engine: Engine,
  db: Database,
  schemas: readonly Schema[],
  target: Versions = latestVersions(schemas),
): Promise<Versions> {
  const { textType: text } = engine;
  await engine.lockSchema(db);
  await db.schema
    .createTable("schema_versions")
    .ifNotExists()
    .addColumn("name", text, (column) => column.primaryKey())
    .addColumn("version", "bigint", (column) => column.notNull())
    .execute();
  const found = await readVersions(db);
  refuseNewer(engine.description, found, schemas);

  const tools: MigrationTools = {
    db,
    text,
    createTable: (name, shape) => createTable(engine, db, name, shape),
    createDocumentTables: (names) => createDocumentTables(engine, db, names),
  };

  for (const { name, migrations } of schemas) {
    const version = target[name] ?? 0;
    const pending = migrations.slice(found[name] ?? 0, version);
    if (pending.length === 0) continue;
    // Older replicas may still be running, and must not write to what is being migrated.
    if (Object.keys(found).length > 0)
      await sql`select 1 from head ${engine.forUpdate}`.execute(db);
    for (const migration of pending) await migration(tools);
    await db
      .insertInto("schema_versions")
      .values({ name, version })
      .onConflict((conflict) => conflict.column("name").doUpdateSet({ version }))
      .execute();
  }
  return found;
}
