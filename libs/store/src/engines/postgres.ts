import { randomUUID } from "node:crypto";
import { Kysely, PostgresDialect, type PostgresPool, type PostgresPoolClient, sql } from "kysely";
import pg from "pg";
import type { Database, Engine, Location } from "./engine.ts";
import { inTransaction } from "./transaction.ts";

const RELISTEN_MS = 1000;
// A dump or a load goes at the pace of its file, and holds up no writer.
const BE_PATIENT = "set local idle_in_transaction_session_timeout = '10min'";
const BEGIN_SNAPSHOT = `begin isolation level repeatable read read only; ${BE_PATIENT}`;

function sessionSettings(schema: string): string {
  return [
    `set search_path = ${pg.escapeIdentifier(schema)}`,
    // A reply promises that the write is on disk, whatever the server's default.
    "set synchronous_commit = on",
    "set default_transaction_isolation = 'read committed'",
    // The longest that a stalled replica can hold the service's lock.
    "set idle_in_transaction_session_timeout = '10s'",
    // The same, if it stalls while a long answer is being sent to it.
    "set tcp_user_timeout = '10s'",
    "set lock_timeout = '15s'",
  ].join("; ");
}

function clientConfig(url: string, service: string): pg.ClientConfig {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  return {
    connectionString: url,
    application_name: `paddock-${service}`,
    connectionTimeoutMillis: 5000,
    query_timeout: 30_000,
    keepAlive: true,
    types,
  };
}

/** Sets up each new connection, and drops one that has failed: it may be mid-transaction. */
function carefulPool(config: pg.ClientConfig, settings: string): PostgresPool {
  const pool = new pg.Pool({ ...config, max: 5 });
  const ready = new WeakSet<pg.PoolClient>();
  // The next query reports a lost connection; with no listener it would end the process.
  pool.on("error", () => undefined);
  pool.on("connect", (client) => client.on("error", () => undefined));
  return {
    async connect() {
      const client = await pool.connect();
      let failed = false;
      const query = async (text: string, values: unknown[]): Promise<pg.QueryResult> => {
        // Refusing even the rollback saves a second timeout; closing the connection rolls back.
        if (failed) throw new Error("the connection has failed");
        try {
          if (!ready.has(client)) await client.query(settings);
          ready.add(client);
          return await client.query(text, values);
        } catch (error) {
          failed = true;
          throw error;
        }
      };
      const release = (): void => client.release(failed);
      // Kysely's type also covers cursors, which are not used.
      return { query, release } as unknown as PostgresPoolClient;
    },
    end: () => pool.end(),
  };
}

/** Keeps a LISTEN connection open until the returned function is called. */
function keepListening(
  config: pg.ClientConfig,
  channel: string,
  onPayload: (payload: string | undefined) => void,
): () => void {
  let client: pg.Client;
  let retry: NodeJS.Timeout | undefined;
  let stopped = false;
  const open = (): void => {
    const opened = (client = new pg.Client(config));
    const reopen = (): void => {
      if (stopped || retry || client !== opened) return;
      opened.connection.stream.destroy();
      retry = setTimeout(open, RELISTEN_MS);
    };
    retry = undefined;
    opened.on("notification", ({ payload }) => onPayload(payload));
    opened.on("error", reopen).on("end", reopen);
    opened
      .connect()
      .then(() => opened.query(`listen ${pg.escapeIdentifier(channel)}`))
      .catch(reopen);
  };
  open();
  return () => {
    stopped = true;
    clearTimeout(retry);
    client.connection.stream.destroy();
  };
}

export function describePostgres(url: string): string {
  const parsed = URL.parse(url);
  return parsed ? `PostgreSQL at ${parsed.host}${parsed.pathname}` : "PostgreSQL";
}

export function openPostgres({ service }: Location, url: string): Engine {
  const schema = `paddock_${service}`;
  const config = clientConfig(url, service);
  const pool = carefulPool(config, sessionSettings(schema));
  const db: Database = new Kysely({ dialect: new PostgresDialect({ pool }) });
  const self = randomUUID();
  const announcement = sql`select pg_notify(${schema}, ${self})`.compile(db);
  let stopListening: (() => void) | undefined;
  return {
    db,
    description: describePostgres(url),
    exclusive: false,
    textType: sql`text collate "C"`,
    numberKeyType: sql`bigint`,
    clustered: sql``,
    nowMs: sql<number>`(extract(epoch from clock_timestamp()) * 1000)::bigint`,
    forUpdate: sql`for update`,
    tables: sql`select tablename as name from pg_tables where schemaname = ${schema}`,
    write: (work) => inTransaction(db, "begin", work),
    snapshot: (work) => inTransaction(db, BEGIN_SNAPSHOT, work),
    async lockSchema(tx) {
      await sql.raw(BE_PATIENT).execute(tx);
      await sql`select pg_advisory_xact_lock(hashtext(${schema}))`.execute(tx);
      // Asked first, since "if not exists" needs a right that a schema's owner may lack.
      const found = await sql`select 1 from pg_namespace where nspname = ${schema}`.execute(tx);
      if (found.rows.length === 0) await tx.schema.createSchema(schema).execute();
    },
    async announce(tx) {
      await tx.executeQuery(announcement);
    },
    listen(onCommit) {
      stopListening = keepListening(config, schema, (sender) => {
        if (sender !== self) onCommit();
      });
    },
    async close() {
      stopListening?.();
      await db.destroy();
    },
  };
}
