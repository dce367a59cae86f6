import { outboxSchema } from "@paddock/events";
import { documentKeys, type Schema } from "@paddock/store";

const VERSION_1_DOCUMENTS = [
  "resources",
  "leases",
  "dynamic_types",
  "node_types",
  "policies",
  "claims",
  "standby",
  "reclaim_window",
  "reclaims",
  "seal",
];

const schema: Schema = {
  name: "leasing",
  dumped: {
    ...documentKeys(VERSION_1_DOCUMENTS),
    ended_leases: ["token", "resource"],
  },
  migrations: [
    async ({ createTable, createDocumentTables }) => {
      await createDocumentTables(VERSION_1_DOCUMENTS);
      await createTable("ended_leases", {
        columns: {
          token: "number",
          resource: "text",
          type: "text",
          id: "text",
          owner: "text",
          created_at: "number",
          granted_at: "optional number",
          ended_at: "number",
          document: "text",
        },
        key: ["token", "resource"],
        indexes: { by_resource: ["resource", "token"], by_id: ["id"] },
      });
    },
  ],
};

export const leasingSchemas = [outboxSchema, schema];
