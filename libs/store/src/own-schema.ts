import { ANY_REQUEST } from "./replay.ts";
import type { Schema } from "./schema.ts";

/** The tables that every service's store has. */
export const ownSchema: Schema = {
  name: "store",
  dumped: { head: ["epoch"], replays: ["key"], recovery: ["key"] },
  migrations: [
    async ({ db, text, numberKey, createDocumentTable }) => {
      await db.schema
        .createTable("head")
        .addColumn("epoch", "bigint", (column) => column.notNull())
        .addColumn("revision", "bigint", (column) => column.notNull())
        .addColumn("sequence", "bigint", (column) => column.notNull())
        .addColumn("format", "bigint", (column) => column.notNull())
        .addColumn("committed_at", "bigint", (column) => column.notNull())
        .execute();
      await db.schema
        .createTable("journal")
        .addColumn("revision", numberKey, (column) => column.primaryKey())
        .addColumn("time", "bigint", (column) => column.notNull())
        .addColumn("keys", text, (column) => column.notNull())
        .execute();
      await db.schema
        .createTable("replays")
        .addColumn("key", text, (column) => column.primaryKey())
        .addColumn("time", "bigint", (column) => column.notNull())
        .addColumn("fingerprint", text, (column) => column.notNull())
        .addColumn("result", text, (column) => column.notNull())
        .execute();
      await db.schema.createIndex("replays_by_time").on("replays").column("time").execute();
      await createDocumentTable("members");
    },
    async ({ db, createDocumentTable }) => {
      await createDocumentTable("recovery");
      // These took in fields at their default, so no retry would match them.
      await db.updateTable("replays").set({ fingerprint: ANY_REQUEST }).execute();
    },
  ],
};
