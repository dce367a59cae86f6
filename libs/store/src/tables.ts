// The two kinds of table that a migration creates.
import type { CreateTableBuilder } from "kysely";
import type { Database, Engine } from "./engines/engine.ts";

/** A number is a safe integer. */
type ColumnType = "text" | "number" | "optional text" | "optional number";

/** A table that stays on disk, and is read through SQL. */
export interface TableShape<Column extends string> {
  readonly columns: Readonly<Record<Column, ColumnType>>;
  readonly key?: readonly NoInfer<Column>[];
  readonly unique?: readonly NoInfer<Column>[];
  /** By the end of their names, which start with the table's. */
  readonly indexes?: Readonly<Record<string, readonly NoInfer<Column>[]>>;
}

export async function createTable<Column extends string>(
  engine: Engine,
  db: Database,
  name: string,
  { columns, key = [], unique = [], indexes = {} }: TableShape<Column>,
): Promise<void> {
  let table: CreateTableBuilder<string, string> = db.schema.createTable(name);
  for (const [column, type] of Object.entries(columns) as [Column, ColumnType][]) {
    const isKey = key.length === 1 && key[0] === column;
    const numberType = isKey ? engine.numberKeyType : "bigint";
    table = table.addColumn(column, type.endsWith("text") ? engine.textType : numberType, (it) => {
      if (isKey) return it.primaryKey();
      const typed = type.startsWith("optional") ? it : it.notNull();
      return unique.includes(column) ? typed.unique() : typed;
    });
  }
  if (key.length > 1) table = table.addPrimaryKeyConstraint(`${name}_key`, [...key]);
  await table.execute();
  for (const [suffix, indexed] of Object.entries(indexes)) {
    await db.schema
      .createIndex(`${name}_${suffix}`)
      .on(name)
      .columns<string>([...indexed])
      .execute();
  }
}

/** Memory answers every query on these, so columns would only slow the writes. */
export async function createDocumentTables(
  engine: Engine,
  db: Database,
  names: readonly string[],
): Promise<void> {
  for (const name of names) {
    await db.schema
      .createTable(name)
      .addColumn("key", engine.textType, (column) => column.primaryKey())
      .addColumn("document", engine.textType, (column) => column.notNull())
      .modifyEnd(engine.clustered)
      .execute();
  }
}
