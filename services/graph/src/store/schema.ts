import { outboxSchema } from "@paddock/events";
import { documentKeys, type Schema } from "@paddock/store";

const VERSION_1_DOCUMENTS = ["runs", "sets", "inventory", "key_holders", "restores"];

const schema: Schema = {
  name: "graph",
  dumped: {
    ...documentKeys(VERSION_1_DOCUMENTS),
    inputs: ["run", "part"],
    vertex_changes: ["run", "serial"],
    details: ["run", "serial"],
    ended_runs: ["run"],
  },
  migrations: [
    async ({ createTable, createDocumentTables }) => {
      await createDocumentTables(VERSION_1_DOCUMENTS);
      await createTable("inputs", {
        columns: { run: "number", part: "number", document: "text" },
        key: ["run", "part"],
      });
      await createTable("vertex_changes", {
        columns: {
          run: "number",
          serial: "number",
          vertex: "number",
          state: "text",
          document: "text",
        },
        key: ["run", "serial"],
        indexes: { by_vertex: ["run", "vertex", "serial"] },
      });
      await createTable("details", {
        columns: { run: "number", serial: "number", vertex: "number", document: "text" },
        key: ["run", "serial"],
      });
      await createTable("ended_runs", {
        columns: { run: "number", id: "text", name: "text", ended_at: "number", document: "text" },
        key: ["run"],
        unique: ["id"],
        indexes: { by_name: ["name", "run"], by_end: ["ended_at"] },
      });
    },
  ],
};

export const graphSchemas = [outboxSchema, schema];
