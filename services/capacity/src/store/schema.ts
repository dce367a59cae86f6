import type { Schema } from "@paddock/store";

const VERSION_1 = [
  "pools",
  "machine_types",
  "reservations",
  "claims",
  "pool_states",
  "node_states",
  "resizes",
];

export const capacitySchema: Schema = {
  name: "capacity",
  dumped: Object.fromEntries([...VERSION_1, "installation"].map((table) => [table, ["key"]])),
  migrations: [
    async ({ createDocumentTable }) => {
      for (const table of VERSION_1) await createDocumentTable(table);
    },
    ({ createDocumentTable }) => createDocumentTable("installation"),
  ],
};
