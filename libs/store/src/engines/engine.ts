import type { Kysely, RawBuilder } from "kysely";

/** Columns hold text or safe integers only, which every engine and a dump keep alike. */
export type Cell = string | number | null;
export type Row = Record<string, Cell>;
export type Database = Kysely<Record<string, Row>>;

/** Where a service keeps its state. */
export interface Location {
  readonly service: string;
  /** Holds the libsql file, unless there is a `databaseUrl`. */
  readonly dataDir: string;
  readonly databaseUrl?: string | undefined;
}

/** All that differs between libsql and PostgreSQL. */
export interface Engine {
  readonly db: Database;
  /** For messages. It holds no credentials. */
  readonly description: string;
  /** No other process can be writing, so whoever the store lists as alive is not. */
  readonly exclusive: boolean;
  /** A text column that sorts by bytes. */
  readonly textType: RawBuilder<unknown>;
  /** A number column that is its table's primary key. */
  readonly numberKeyType: RawBuilder<unknown>;
  /** Ends a CREATE TABLE, to keep the rows in their text key's own tree. */
  readonly clustered: RawBuilder<unknown>;
  /** The database's own time, which replicas share. */
  readonly nowMs: RawBuilder<number>;
  /** Ends a SELECT, to lock its rows. */
  readonly forUpdate: RawBuilder<unknown>;
  /** Lists the store's tables. */
  readonly tables: RawBuilder<{ name: string }>;

  /** Runs `work` in a transaction that is on disk when this resolves. */
  write<T>(work: (db: Database) => Promise<T>): Promise<T>;
  /** Runs `work` against one moment's data. */
  snapshot<T>(work: (db: Database) => Promise<T>): Promise<T>;
  /** Within `write`: makes room for tables, and keeps other processes from changing them. */
  lockSchema(db: Database): Promise<void>;
  /** Within `write`: tells the other replicas of the commit. They also poll. */
  announce(db: Database): Promise<void>;
  /** Calls back when another replica announces a commit. */
  listen(onCommit: () => void): void;
  close(): Promise<void>;
}
