import type { Schema } from "@paddock/store";

const DOCUMENTS = [
  "resources",
  "leases",
  "dynamic_types",
  "policies",
  "migration",
  "node_types",
  "claims",
  "reclaim_window",
  "reclaims",
  "seal",
];

export const leasingSchema: Schema = {
  name: "leasing",
  dumped: {
    ...Object.fromEntries(DOCUMENTS.map((table) => [table, ["key"]])),
    history: ["token", "resource"],
  },
  migrations: [
    async ({ db, text, createDocumentTable }) => {
      for (const table of ["resources", "leases", "dynamic_types", "policies", "migration"]) {
        await createDocumentTable(table);
      }
      await db.schema
        .createTable("history")
        .addColumn("token", "bigint", (column) => column.notNull())
        .addColumn("resource", text, (column) => column.notNull())
        .addColumn("type", text, (column) => column.notNull())
        .addColumn("lease_id", text, (column) => column.notNull())
        .addColumn("owner", text, (column) => column.notNull())
        .addColumn("created_at", "bigint", (column) => column.notNull())
        .addColumn("granted_at", "bigint")
        .addColumn("ended_at", "bigint", (column) => column.notNull())
        .addColumn("details", text, (column) => column.notNull())
        .addPrimaryKeyConstraint("history_key", ["token", "resource"])
        .execute();
      await db.schema
        .createIndex("history_by_resource")
        .on("history")
        .columns(["resource", "token"])
        .execute();
      await db.schema.createIndex("history_by_lease").on("history").column("lease_id").execute();
    },
    async ({ createDocumentTable }) => {
      for (const table of ["node_types", "claims"]) await createDocumentTable(table);
    },
    async ({ createDocumentTable }) => {
      for (const table of ["reclaim_window", "reclaims", "seal"]) await createDocumentTable(table);
    },
  ],
};
