import { outboxSchema } from "@paddock/events";
import { documentKeys, type Schema } from "@paddock/store";

const VERSION_1_DOCUMENTS = [
  "installation",
  "pools",
  "machine_types",
  "reservations",
  "claims",
  "pool_states",
  "node_states",
  "resizes",
];

const schema: Schema = {
  name: "capacity",
  dumped: documentKeys(VERSION_1_DOCUMENTS),
  migrations: [({ createDocumentTables }) => createDocumentTables(VERSION_1_DOCUMENTS)],
};

export const capacitySchemas = [outboxSchema, schema];
