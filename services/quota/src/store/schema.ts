import type { Schema } from "@paddock/store";

export const quotaSchema: Schema = {
  name: "quota",
  // The marks are left out, so that a loaded store is checked against the cluster before it admits.
  dumped: {
    namespaces: ["key"],
    quotas: ["key"],
    charges: ["key"],
    claims: ["key"],
    denials: ["sequence"],
  },
  migrations: [
    async ({ db, text, numberKey, createDocumentTable }) => {
      for (const table of ["namespaces", "quotas", "charges", "claims", "marks"]) {
        await createDocumentTable(table);
      }
      await db.schema
        .createTable("denials")
        .addColumn("sequence", numberKey, (column) => column.primaryKey())
        .addColumn("epoch", "bigint", (column) => column.notNull())
        .addColumn("time", "bigint", (column) => column.notNull())
        .addColumn("namespace", text, (column) => column.notNull())
        .addColumn("quota_namespace", text, (column) => column.notNull())
        .addColumn("details", text, (column) => column.notNull())
        .execute();
      for (const column of ["namespace", "quota_namespace"]) {
        await db.schema
          .createIndex(`denials_by_${column}`)
          .on("denials")
          .columns([column, "sequence"])
          .execute();
      }
    },
  ],
};
