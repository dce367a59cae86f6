import { outboxSchema } from "@paddock/events";
import { documentKeys, type Schema } from "@paddock/store";

const VERSION_1_DOCUMENTS = [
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

const schema: Schema = {
  name: "maintenance",
  dumped: {
    ...documentKeys(VERSION_1_DOCUMENTS),
    history: ["sequence"],
    ended_requests: ["sequence"],
  },
  migrations: [
    async ({ createTable, createDocumentTables }) => {
      await createDocumentTables(VERSION_1_DOCUMENTS);
      await createTable("history", {
        columns: {
          sequence: "number",
          time: "number",
          type: "text",
          node: "text",
          request: "text",
          document: "text",
        },
        key: ["sequence"],
        indexes: { by_node: ["node", "sequence"], by_request: ["request", "sequence"] },
      });
      await createTable("ended_requests", {
        columns: {
          sequence: "number",
          number: "number",
          id: "text",
          owner: "text",
          ended_at: "number",
          document: "text",
          holds: "text",
        },
        key: ["sequence"],
        unique: ["number", "id"],
      });
    },
  ],
};

export const maintenanceSchemas = [outboxSchema, schema];
