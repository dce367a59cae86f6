import type { Schema } from "./schema.ts";

/** The tables that every service's store has. */
export const ownSchema: Schema = {
  name: "store",
  dumped: { head: ["epoch"], replays: ["key"], recovery: ["key"] },
  migrations: [
    async ({ createTable, createDocumentTables }) => {
      await createDocumentTables(["members", "recovery"]);
      await createTable("head", {
        columns: {
          epoch: "number",
          revision: "number",
          sequence: "number",
          format: "number",
          committed_at: "number",
        },
      });
      await createTable("journal", {
        columns: { revision: "number", time: "number", keys: "text" },
        key: ["revision"],
      });
      await createTable("replays", {
        columns: { key: "text", time: "number", fingerprint: "text", result: "text" },
        key: ["key"],
        indexes: { by_time: ["time"] },
      });
    },
  ],
};
