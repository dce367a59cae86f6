import type { Schema } from "@paddock/store";

const DOCUMENTS = ["runs", "sets", "inventory", "key_holders", "restores"];

export const graphSchema: Schema = {
  name: "graph",
  dumped: {
    ...Object.fromEntries(DOCUMENTS.map((table) => [table, ["key"]])),
    inputs: ["run", "part"],
    vertex_changes: ["run", "serial"],
    history: ["run"],
    details: ["run", "serial"],
  },
  migrations: [
    async ({ db, text, createDocumentTable }) => {
      for (const table of ["runs", "sets", "inventory", "key_holders"]) {
        await createDocumentTable(table);
      }
      await db.schema
        .createTable("inputs")
        .addColumn("run", "bigint", (column) => column.notNull())
        .addColumn("part", "bigint", (column) => column.notNull())
        .addColumn("sealed", text, (column) => column.notNull())
        .addPrimaryKeyConstraint("inputs_key", ["run", "part"])
        .execute();
      await db.schema
        .createTable("vertex_changes")
        .addColumn("run", "bigint", (column) => column.notNull())
        .addColumn("serial", "bigint", (column) => column.notNull())
        .addColumn("vertex", "bigint", (column) => column.notNull())
        .addColumn("state", text, (column) => column.notNull())
        .addColumn("document", text, (column) => column.notNull())
        .addPrimaryKeyConstraint("vertex_changes_key", ["run", "serial"])
        .execute();
      await db.schema
        .createIndex("changes_by_vertex")
        .on("vertex_changes")
        .columns(["run", "vertex", "serial"])
        .execute();
      await db.schema
        .createTable("history")
        .addColumn("run", "bigint", (column) => column.primaryKey())
        .addColumn("id", text, (column) => column.notNull().unique())
        .addColumn("name", text, (column) => column.notNull())
        .addColumn("ended_at", "bigint", (column) => column.notNull())
        .addColumn("document", text, (column) => column.notNull())
        .execute();
      await db.schema
        .createIndex("history_by_name")
        .on("history")
        .columns(["name", "run"])
        .execute();
      await db.schema.createIndex("history_by_end").on("history").column("ended_at").execute();
    },
    async ({ db, text, createDocumentTable }) => {
      await createDocumentTable("restores");
      await db.schema
        .createTable("details")
        .addColumn("run", "bigint", (column) => column.notNull())
        .addColumn("serial", "bigint", (column) => column.notNull())
        .addColumn("vertex", "bigint", (column) => column.notNull())
        .addColumn("document", text, (column) => column.notNull())
        .addPrimaryKeyConstraint("details_key", ["run", "serial"])
        .execute();
    },
  ],
};
