import { MaintenanceEvent, type MaintenanceServiceImplementation } from "@paddock/api/maintenance";
import { watchEvents } from "@paddock/events";
import { type Call, readPage, takePage } from "@paddock/runtime";
import { readHistory } from "../store/history.ts";
import { budgetHandlers } from "./budget-handlers.ts";
import type { Backends } from "./calls.ts";
import { fleetHandlers } from "./fleet-handlers.ts";
import { holdHandlers } from "./hold-handlers.ts";
import { requestHandlers } from "./request-handlers.ts";
import { steeringHandlers } from "./steering-handlers.ts";

export function maintenanceHandlers(backends: Backends): MaintenanceServiceImplementation<Call> {
  const { store } = backends;
  return {
    ...requestHandlers(backends),
    ...steeringHandlers(backends),
    ...holdHandlers(backends),
    ...fleetHandlers(backends),
    ...budgetHandlers(backends),

    async listHistory(asked) {
      const { node, request } = asked;
      const page = readPage(asked, { node, request });
      const before = Number(page.after ?? Number.MAX_SAFE_INTEGER);
      const limit = page.size + 1;
      const rows = await store.query((db) => readHistory(db, { node, request, before, limit }));
      const { items, nextPageToken } = takePage(page, rows, ({ sequence }) => `${sequence}`);
      const entries = items.map(({ type, time, document }) => {
        const event = MaintenanceEvent.fromJSON(JSON.parse(document));
        return { type, time: new Date(time), event };
      });
      return { entries, nextPageToken };
    },

    watch: ({ cursor }, { signal }) =>
      watchEvents(store.core, cursor, (json) => MaintenanceEvent.fromJSON(json), signal),
  };
}
