import type { Schema } from "@paddock/store";

const DOCUMENTS = [
  "requests",
  "holds",
  "slots",
  "node_records",
  "budgets",
  "switches",
  "clearances",
  "chores",
  "bundles",
];

export const maintenanceSchema: Schema = {
  name: "maintenance",
  dumped: {
    ...Object.fromEntries(DOCUMENTS.map((table) => [table, ["key"]])),
    history: ["sequence"],
    ended_requests: ["sequence"],
  },
  migrations: [
    async ({ db, text, numberKey, createDocumentTable }) => {
      for (const table of [
        "requests",
        "holds",
        "slots",
        "node_records",
        "budgets",
        "switches",
        "clearances",
        "chores",
        "bundles",
      ]) {
        await createDocumentTable(table);
      }
      await db.schema
        .createTable("history")
        .addColumn("sequence", numberKey, (column) => column.primaryKey())
        .addColumn("time", "bigint", (column) => column.notNull())
        .addColumn("type", text, (column) => column.notNull())
        .addColumn("node", text, (column) => column.notNull())
        .addColumn("request", text, (column) => column.notNull())
        .addColumn("event", text, (column) => column.notNull())
        .execute();
      for (const column of ["node", "request"]) {
        const index = db.schema.createIndex(`history_by_${column}`).on("history");
        await index.columns([column, "sequence"]).execute();
      }
      await db.schema
        .createTable("ended_requests")
        .addColumn("sequence", numberKey, (column) => column.primaryKey())
        .addColumn("time", "bigint", (column) => column.notNull())
        .addColumn("number", "bigint", (column) => column.notNull().unique())
        .addColumn("id", text, (column) => column.notNull().unique())
        .addColumn("owner", text, (column) => column.notNull())
        .addColumn("document", text, (column) => column.notNull())
        .addColumn("holds", text, (column) => column.notNull())
        .execute();
    },
  ],
};
