import type { Compilable, CompiledQuery } from "kysely";
import type { Cell, Database, Row } from "./engines/engine.ts";

const ROWS_PER_STATEMENT = 128;

/** A table that is only added to and trimmed. It stays on disk, and is read through SQL. */
export interface Log<Column extends string = string> {
  readonly table: string;
  readonly columns: readonly Column[];
}

/** Set-based statements. Each is compiled once for each number of rows, and then only bound. */
export class Statements {
  readonly #compiled = new Map<string, CompiledQuery>();

  insert(db: Database, { table, columns }: Log, rows: readonly Row[]): Promise<unknown> {
    const blank = Object.fromEntries(columns.map((column) => [column, ""]));
    const cells: Cell[] = [];
    for (const row of rows) for (const column of columns) cells.push(storable(row[column]));
    return this.#run(db, `insert ${table} ${columns.join()}`, cells, columns.length, (count) =>
      db.insertInto(table).values(repeat(blank, count)),
    );
  }

  /** `cells` alternates keys and documents. */
  putDocuments(db: Database, table: string, cells: readonly string[]): Promise<unknown> {
    return this.#run(db, `put ${table}`, cells, 2, (count) =>
      db
        .insertInto(table)
        .values(repeat({ key: "", document: "" }, count))
        .onConflict((conflict) =>
          conflict.column("key").doUpdateSet((row) => ({ document: row.ref("excluded.document") })),
        ),
    );
  }

  deleteKeys(db: Database, table: string, keys: readonly string[]): Promise<unknown> {
    return this.#run(db, `delete ${table}`, keys, 1, (count) =>
      db.deleteFrom(table).where("key", "in", repeat("", count)),
    );
  }

  selectKeys<Found>(db: Database, table: string, keys: readonly string[]): Promise<Found[]> {
    return this.#run(db, `select ${table}`, keys, 1, (count) =>
      db.selectFrom(table).selectAll().where("key", "in", repeat("", count)),
    );
  }

  async #run<Found>(
    db: Database,
    name: string,
    cells: readonly Cell[],
    width: number,
    build: (count: number) => Compilable,
  ): Promise<Found[]> {
    const found: Found[] = [];
    const step = ROWS_PER_STATEMENT * width;
    for (let start = 0; start < cells.length; start += step) {
      const parameters = cells.slice(start, start + step);
      const id = `${name} ${parameters.length}`;
      let query = this.#compiled.get(id);
      if (!query) this.#compiled.set(id, (query = build(parameters.length / width).compile()));
      found.push(...(await db.executeQuery<Found>({ ...query, parameters })).rows);
    }
    return found;
  }
}

/** PostgreSQL would fail the whole batch over a NUL, and libsql would cut the text short. */
function storable(cell: Cell = null): Cell {
  return typeof cell === "string" && cell.includes("\0") ? cell.replaceAll("\0", "\uFFFD") : cell;
}

function repeat<T>(item: T, count: number): T[] {
  return Array.from({ length: count }, () => item);
}
