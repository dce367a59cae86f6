// Each service's store, from outside: its size on disk, and its tables' rows and bytes.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { cleanUp } from "@paddock/testing";
import Libsql from "libsql";
import type pg from "pg";
import type { Reading } from "../../bench/endurance/samples.ts";
import { SERVICE_NAMES, type ServiceName } from "../support/fleet/index.ts";
import { withClient } from "../support/postgres.ts";
import type { Scene } from "./scene.ts";

interface Store {
  /** With their indexes. */
  tables(): Promise<{ name: string; bytes: number }[]>;
  rowsIn(table: string): Promise<number>;
  onDisk(tableBytes: number): Omit<Reading, "of">[];
}

export function storeReader(scene: Scene): () => Promise<Reading[]> {
  const server = scene.fleet.postgres;
  if (server) return () => withClient(server.url, (client) => read(storesIn(postgres(client))));
  const stores = storesIn(libsql(scene));
  return () => read(stores);
}

function storesIn(open: (service: ServiceName) => Store): Map<ServiceName, Store> {
  return new Map(SERVICE_NAMES.map((service) => [service, open(service)]));
}

async function read(stores: Map<ServiceName, Store>): Promise<Reading[]> {
  const readings: Reading[] = [];
  for (const [service, store] of stores) {
    let tableBytes = 0;
    for (const { name, bytes } of await store.tables()) {
      const of = `${service}.${name}`;
      readings.push({ of, measure: "rows", value: await store.rowsIn(name) });
      readings.push({ of, measure: "table", value: bytes });
      tableBytes += bytes;
    }
    if (tableBytes === 0) throw new Error(`found no tables of ${service}`);
    readings.push(...store.onDisk(tableBytes).map((size) => ({ of: service, ...size })));
  }
  return readings;
}

const LIBSQL_TABLES = `select tbl_name as name, sum(pgsize) as bytes
  from dbstat join sqlite_schema using (name) group by tbl_name`;

function libsql({ fleet }: Scene) {
  return (service: ServiceName): Store => {
    const { dir } = fleet.service(service);
    const files = readdirSync(dir, { recursive: true, encoding: "utf8" });
    const path = join(
      dir,
      files.find((file) => file.endsWith(`/${service}.db`))!,
    );
    const db = new Libsql(path, { readonly: true, timeout: 5000 });
    cleanUp(() => void db.close());
    return {
      tables: async () => db.prepare(LIBSQL_TABLES).all(),
      rowsIn: async (table) => db.prepare(`select count(*) as n from "${table}"`).all()[0].n,
      onDisk: () => [
        { measure: "store", value: statSync(path).size },
        { measure: "write-ahead log", value: statSync(`${path}-wal`).size },
      ],
    };
  };
}

const POSTGRES_TABLES = `select relname as name, pg_total_relation_size(relid)::float as bytes
  from pg_stat_user_tables where schemaname = $1`;

/** The server's own settings bound its write-ahead log, so that is left out. */
function postgres(client: pg.Client) {
  return (service: ServiceName): Store => {
    const schema = `paddock_${service}`;
    return {
      tables: async () => (await client.query(POSTGRES_TABLES, [schema])).rows,
      rowsIn: async (table) =>
        (await client.query(`select count(*)::int as n from ${schema}."${table}"`)).rows[0].n,
      onDisk: (tableBytes) => [{ measure: "store", value: tableBytes }],
    };
  };
}
