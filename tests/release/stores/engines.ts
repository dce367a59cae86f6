// A store as a file in a release's folder: SQLite's own, or SQL that any PostgreSQL runs.
import { copyFileSync, existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { obtainProgram } from "@paddock/sandbox";
import { runCommand, tempDir, testDatabase } from "@paddock/testing";
import Libsql from "libsql";
import { withClient } from "../../support/postgres.ts";
import { pack, unpack } from "./files.ts";

/** As the flags of `paddock serve`. */
export type Place = { dataDir: string } | { databaseUrl: string };

export interface Engine {
  readonly name: string;
  emptyPlace(): Promise<Place>;
  save(place: Place, service: string, dir: string): Promise<void>;
  load(place: Place, service: string, dir: string): Promise<void>;
  /** The rows in each table of a service's store. */
  countRows(place: Place, service: string): Promise<Record<string, number>>;
}

export const flagOf = (place: Place): string =>
  "dataDir" in place ? `--data-dir=${place.dataDir}` : `--database-url=${place.databaseUrl}`;

export function withFile<T>(path: string, use: (file: Libsql.Database) => T): T {
  const file = new Libsql(path);
  try {
    return use(file);
  } finally {
    file.close();
  }
}

export const libsql: Engine = {
  name: "libsql",
  emptyPlace: async () => ({ dataDir: tempDir() }),

  async save({ dataDir }, service, dir) {
    const [served, copy] = [join(dataDir, `${service}.db`), join(tempDir(), "copy.db")];
    for (const suffix of ["", "-wal"]) {
      if (existsSync(served + suffix)) copyFileSync(served + suffix, copy + suffix);
    }
    // Free pages would keep what deleted rows held.
    withFile(copy, (file) => file.exec("vacuum; pragma wal_checkpoint(truncate)"));
    pack(join(dir, `${service}.db.gz`), readFileSync(copy));
  },

  async load({ dataDir }, service, dir) {
    writeFileSync(join(dataDir, `${service}.db`), unpack(join(dir, `${service}.db.gz`)));
  },

  countRows: async ({ dataDir }, service) =>
    withFile(join(dataDir, `${service}.db`), (file) => {
      const tables = file.prepare("select name from sqlite_master where type = 'table'").all();
      const count = (name) => file.prepare(`select count(*) as n from "${name}"`).all()[0].n;
      return Object.fromEntries(tables.map(({ name }) => [name, count(name)]));
    }),
};

export const postgresql: Engine = {
  name: "postgresql",
  emptyPlace: async () => ({ databaseUrl: await testDatabase() }),

  async save({ databaseUrl }, service, dir) {
    const { binDir } = await obtainProgram("postgresql", {});
    // The server's own, which may not be on PATH.
    const program = join(dirname(realpathSync(join(binDir, "postgres"))), "pg_dump");
    const only = [`--schema=paddock_${service}`, "--no-owner", "--no-privileges"];
    const form = ["--column-inserts", "--rows-per-insert=1000"];
    const dump = await runCommand([program, ...only, ...form, databaseUrl]);
    if (dump.code !== 0) throw new Error(dump.stderr);
    // Comments, psql's own commands and session settings are all that differ between versions.
    const plain = dump.stdout.replace(/^(--|\\|SET |SELECT pg_catalog\.set_config).*\n|^\n/gm, "");
    pack(join(dir, `${service}.sql.gz`), plain);
  },

  async load({ databaseUrl }, service, dir) {
    const statements = unpack(join(dir, `${service}.sql.gz`)).toString();
    await withClient(databaseUrl, (client) => client.query(statements));
  },

  countRows: ({ databaseUrl }, service) =>
    withClient(databaseUrl, async (client) => {
      const schema = `paddock_${service}`;
      const tables = "select tablename as name from pg_tables where schemaname = $1";
      const counts = {};
      for (const { name } of (await client.query(tables, [schema])).rows) {
        counts[name] = (await client.query(`select from ${schema}."${name}"`)).rowCount;
      }
      return counts;
    }),
};

export const ENGINES = [libsql, postgresql];
