import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { OperatorError } from "@paddock/runtime/errors";
import { Kysely, sql, type SqliteDatabase, SqliteDialect, type SqliteStatement } from "kysely";
import Libsql from "libsql";
import type { Database, Engine, Location } from "./engine.ts";
import { MissingStoreError } from "./failure.ts";
import { type FileLock, tryLockFile } from "./file-lock.ts";
import { inTransaction } from "./transaction.ts";

const CACHED_STATEMENTS = 1000;
/** A little over what the log reaches between checkpoints, so that it is not cut each time. */
export const LOG_KEPT_BYTES = 20 * 2 ** 20;
const CHECKPOINT = "pragma wal_checkpoint(truncate)";

/** Gives Kysely prepared statements, cached, since preparing costs more than running. */
function adapt(file: Libsql.Database): SqliteDatabase {
  const cache = new Map<string, SqliteStatement>();
  const prepare = (text: string): SqliteStatement => {
    const statement = file.prepare(text);
    return {
      reader: /^\s*(select|with|pragma)\b/i.test(text),
      all: (parameters) => statement.all(checked(parameters)),
      run: (parameters) => statement.run(checked(parameters)),
      iterate: (parameters) => statement.iterate(checked(parameters)),
    };
  };
  return {
    prepare(text) {
      let statement = cache.get(text);
      if (!statement) {
        if (cache.size >= CACHED_STATEMENTS) cache.clear();
        cache.set(text, (statement = prepare(text)));
      }
      return statement;
    },
    close: () => void file.close(),
  };
}

/** libsql aborts the whole process on a parameter of some other types. */
function checked(parameters: readonly unknown[]): readonly unknown[] {
  for (const value of parameters) {
    if (typeof value !== "string" && typeof value !== "number" && value !== null) {
      throw new TypeError(`a column cannot hold a value of type ${typeof value}`);
    }
  }
  return parameters;
}

function lockOut({ service, dataDir }: Location): FileLock {
  const lock = tryLockFile(join(dataDir, `${service}.lock`));
  if (lock) return lock;
  throw new OperatorError(
    `another process is serving ${service} from ${dataDir}: stop it, use another --data-dir, ` +
      "or use --database-url for replicas",
  );
}

function connect(path: string): Libsql.Database {
  const file = new Libsql(path);
  try {
    file.exec("pragma busy_timeout = 5000; pragma journal_mode = wal; pragma synchronous = full");
    // A page that many commits touch is then copied out of the log once for all of them.
    file.exec("pragma wal_autocheckpoint = 4000");
    // The log grows past that while a backup reads, and would otherwise keep its size for good.
    file.exec(`pragma journal_size_limit = ${LOG_KEPT_BYTES}`);
    return file;
  } catch (error) {
    file.close();
    throw error;
  }
}

export function libsqlPath({ dataDir, service }: Location): string {
  return join(dataDir, `${service}.db`);
}

/** A reader takes no lock, so it can run beside the process that serves. */
export function openLibsql(location: Location, role: "writer" | "reader"): Engine {
  const path = libsqlPath(location);
  let lock: FileLock | undefined;
  let file: Libsql.Database;
  try {
    if (role === "writer") {
      mkdirSync(location.dataDir, { recursive: true, mode: 0o700 });
      lock = lockOut(location);
      // Users store credentials here. SQLite gives its other files this one's mode.
      if (!existsSync(path)) closeSync(openSync(path, "wx", 0o600));
    } else if (!existsSync(path)) {
      throw new MissingStoreError(location.service, location.dataDir);
    }
    file = connect(path);
  } catch (error) {
    lock?.release();
    throw error;
  }
  const db: Database = new Kysely({ dialect: new SqliteDialect({ database: adapt(file) }) });
  return {
    db,
    description: path,
    exclusive: true,
    textType: sql`text`,
    // Each of these saves an index, and so a page written by every commit.
    numberKeyType: sql`integer`,
    clustered: sql`without rowid`,
    nowMs: sql<number>`cast(unixepoch('subsec') * 1000 as integer)`,
    forUpdate: sql``,
    tables: sql`select name from sqlite_schema where type = 'table' and name not like 'sqlite%'`,
    write: (work) => inTransaction(db, "begin immediate", work),
    snapshot: (work) => inTransaction(db, "begin", work),
    // With one process there is nobody to keep out, to tell or to hear from.
    lockSchema: () => Promise.resolve(),
    announce: () => Promise.resolve(),
    listen: () => undefined,
    async close() {
      // libsql closes a file only once its statements are collected, so SQLite's own last
      // checkpoint never comes. Without one, a copy of the file would lack the latest writes.
      if (lock)
        await sql
          .raw(CHECKPOINT)
          .execute(db)
          .catch(() => undefined);
      await db.destroy();
      lock?.release();
    },
  };
}
