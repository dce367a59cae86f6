import type { Schema } from "@paddock/store";

const DOCUMENTS = ["requests", "holds", "slots", "node_records", "budgets", "switches"];

export const maintenanceSchema: Schema = {
  name: "maintenance",
  dumped: Object.fromEntries(DOCUMENTS.map((table) => [table, ["key"]])),
  migrations: [
    async ({ createDocumentTable }) => {
      for (const table of ["requests", "holds", "slots", "node_records", "budgets", "switches"]) {
        await createDocumentTable(table);
      }
    },
  ],
};
