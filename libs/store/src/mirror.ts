import type { Database } from "./engines/engine.ts";
import type { Head } from "./head.ts";
import type { ChangedKeys, Memory, StoredTable } from "./memory/tables.ts";
import type { Statements } from "./statements.ts";

const JOURNAL = { table: "journal", columns: ["revision", "time", "keys"] };
const LOAD_PAGE = 2000;

interface Document {
  readonly key: string;
  readonly document: string;
}

/** Rows read from SQL, where undefined is a deletion. */
type Fetched = Map<StoredTable, Map<string, unknown>>;

/** Moves documents between memory and SQL. The journal says which keys each commit touched. */
export class Mirror {
  readonly #memory: Memory;
  readonly #statements: Statements;

  constructor(memory: Memory, statements: Statements) {
    this.#memory = memory;
    this.#statements = statements;
  }

  async save(db: Database, changed: ChangedKeys, revision: number, nowMs: number): Promise<void> {
    const journal: Record<string, string[]> = {};
    for (const [table, keys] of changed) {
      const documents: string[] = [];
      const deleted: string[] = [];
      for (const key of keys) {
        const row = table.get(key);
        if (row === undefined) deleted.push(key);
        else documents.push(key, JSON.stringify(row));
      }
      await this.#statements.putDocuments(db, table.name, documents);
      await this.#statements.deleteKeys(db, table.name, deleted);
      journal[table.name] = [...keys];
    }
    const entry = { revision, time: nowMs, keys: JSON.stringify(journal) };
    await this.#statements.insert(db, JOURNAL, [entry]);
  }

  /** Brings memory from one head to another: all the way or, if a read fails, not at all. */
  async catchUp(db: Database, from: Head | undefined, to: Head): Promise<ChangedKeys> {
    const fetched = (await this.#fetchChanges(db, from, to)) ?? (await this.#fetchAll(db));
    const changed: ChangedKeys = new Map();
    for (const [table, rows] of fetched) {
      for (const [key, row] of rows) table.install(key, row);
      changed.set(table, new Set(rows.keys()));
    }
    return changed;
  }

  /** Undefined if the journal does not reach back to `from`. */
  async #fetchChanges(
    db: Database,
    from: Head | undefined,
    to: Head,
  ): Promise<Fetched | undefined> {
    if (from?.epoch !== to.epoch) return undefined;
    const entries = await db
      .selectFrom("journal")
      .select("keys")
      .where("revision", ">", from.revision)
      .execute();
    if (entries.length !== to.revision - from.revision) return undefined;

    const commits = entries.map(({ keys }) => JSON.parse(String(keys)) as Record<string, string[]>);
    const fetched: Fetched = new Map();
    for (const table of this.#memory.tables) {
      const rows = deletions(commits.flatMap((keys) => keys[table.name] ?? []));
      overlay(rows, await this.#statements.selectKeys<Document>(db, table.name, [...rows.keys()]));
      fetched.set(table, rows);
    }
    return fetched;
  }

  async #fetchAll(db: Database): Promise<Fetched> {
    const fetched: Fetched = new Map();
    for (const table of this.#memory.tables) {
      const rows = deletions(table.keys());
      for (let last: string | undefined = ""; last !== undefined;) {
        const page: Document[] = await db
          .selectFrom(table.name)
          .selectAll()
          .where("key", last === "" ? ">=" : ">", last)
          .orderBy("key")
          .limit(LOAD_PAGE)
          .$castTo<Document>()
          .execute();
        overlay(rows, page);
        last = page[LOAD_PAGE - 1]?.key;
      }
      fetched.set(table, rows);
    }
    return fetched;
  }
}

function deletions(keys: Iterable<string>): Map<string, unknown> {
  const rows = new Map<string, unknown>();
  for (const key of keys) rows.set(key, undefined);
  return rows;
}

function overlay(rows: Map<string, unknown>, documents: readonly Document[]): void {
  for (const { key, document } of documents) rows.set(key, JSON.parse(document));
}
