import { outboxSchema } from "@paddock/events";
import { documentKeys, type Schema } from "@paddock/store";

const VERSION_1_DOCUMENTS = ["namespaces", "quotas", "charges", "claims"];

const schema: Schema = {
  name: "quota",
  dumped: {
    ...documentKeys(VERSION_1_DOCUMENTS),
    denials: ["sequence"],
  },
  migrations: [
    async ({ createTable, createDocumentTables }) => {
      await createDocumentTables(VERSION_1_DOCUMENTS);
      // Not dumped, so that a loaded store is checked against the cluster before it admits.
      await createDocumentTables(["marks"]);
      await createTable("denials", {
        columns: {
          sequence: "number",
          epoch: "number",
          time: "number",
          namespace: "text",
          quota_namespace: "text",
          document: "text",
        },
        key: ["sequence"],
        indexes: {
          by_namespace: ["namespace", "sequence"],
          by_quota_namespace: ["quota_namespace", "sequence"],
        },
      });
    },
  ],
};

export const quotaSchemas = [outboxSchema, schema];
