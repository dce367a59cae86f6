import { type CompiledQuery, sql } from "kysely";
import type { Database, Engine } from "./engines/engine.ts";
import type { Schema } from "./schema.ts";

/** The service's one revision row. Whoever has locked it is the only writer. */
export interface Head {
  /** When the store was created or last restored, in milliseconds. */
  readonly epoch: number;
  /** Counts commits. */
  readonly revision: number;
  /** Counts events. */
  readonly sequence: number;
  /** Counts migrations, so that a running replica notices an upgrade by another. */
  readonly format: number;
  /** By the database's clock, as is `nowMs`. */
  readonly committedAtMs: number;
  readonly nowMs: number;
}

export function formatOf(schemas: readonly Schema[]): number {
  return schemas.reduce((sum, { migrations }) => sum + migrations.length, 0);
}

/**
 * A number that rises with the sequence, and across restores too. That holds while a store
 * averages under a million events a second, and it stays a safe integer until the year 2255.
 */
export function fencingToken(epoch: number, sequence: number): number {
  return epoch * 1000 + sequence;
}

export class HeadRow {
  readonly #select: CompiledQuery<Head>;
  readonly #lock: CompiledQuery<Head>;
  readonly #update: CompiledQuery;

  constructor({ db, nowMs, forUpdate }: Engine) {
    const select = sql`select epoch, revision, sequence, format, committed_at as "committedAtMs",
      ${nowMs} as "nowMs"`;
    this.#select = sql<Head>`${select} from head`.compile(db);
    // Nested, or PostgreSQL would read its clock before the wait for the lock.
    this.#lock = sql<Head>`${select} from (select * from head ${forUpdate}) as locked`.compile(db);
    this.#update =
      sql`update head set revision = ${0}, sequence = ${0}, committed_at = ${nowMs}`.compile(db);
  }

  async read(db: Database, { lock }: { lock: boolean }): Promise<Head> {
    const [head] = (await db.executeQuery(lock ? this.#lock : this.#select)).rows;
    if (!head) throw new Error("the store has lost its head row");
    return head;
  }

  async advance(db: Database, revision: number, sequence: number): Promise<void> {
    await db.executeQuery({ ...this.#update, parameters: [revision, sequence] });
  }
}

/** After migrating: creates the row in a new store, and records the format in an upgraded one. */
export async function prepareHead(db: Database, format: number, nowMs: number): Promise<void> {
  const head = await db.selectFrom("head").select("format").executeTakeFirst();
  if (!head) {
    const first = { epoch: nowMs, revision: 0, sequence: 0, format, committed_at: 0 };
    await db.insertInto("head").values(first).execute();
  } else if (head.format !== format) {
    await db.updateTable("head").set({ format }).execute();
  }
}
