import { eventId } from "@paddock/events";
import { readPage, takePage } from "@paddock/runtime";
import { namespaceNotFound } from "../domain/refusals.ts";
import { depthFirst, placeOf, quotasAfter } from "../domain/reports.ts";
import { readDenials } from "../store/denials.ts";
import { denialMessage, namespaceMessage, quotaMessage } from "../wire/messages.ts";
import { type Handlers, look, type Backends } from "./calls.ts";

export function readHandlers({
  store,
}: Backends): Handlers<"listNamespaces" | "getUsage" | "listQuotas" | "listDenials"> {
  return {
    async listNamespaces(request) {
      const { root, showAll } = request;
      const page = readPage(request, ["namespaces", root, showAll]);
      return look(store, (ledger, position) => {
        if (root && !ledger.namespaces.get(root)) return namespaceNotFound(root);
        const listed = depthFirst(ledger, { root, all: showAll }, page.after);
        const { items, nextPageToken } = takePage(page, listed, ({ path }) => path);
        const namespaces = items.map(({ row }) => namespaceMessage(ledger, row));
        return { namespaces, nextPageToken, cursor: eventId(position) };
      });
    },

    getUsage: ({ namespace }) =>
      look(store, (ledger, position) => {
        const row = ledger.namespaces.get(namespace);
        if (!row) return namespaceNotFound(namespace);
        const message = namespaceMessage(ledger, row);
        return {
          namespace: message,
          ancestors: ledger.lineage(namespace).slice(1).reverse(),
          quotas: ledger.quotasOver(namespace).map((quota) => quotaMessage(ledger, quota)),
          cursor: eventId(position),
        };
      }),

    async listQuotas(request) {
      const { namespace } = request;
      const page = readPage(request, ["quotas", namespace]);
      return look(store, (ledger, position) => {
        const later = quotasAfter(ledger, namespace, page.after);
        const { items, nextPageToken } = takePage(page, later, placeOf);
        const quotas = items.map((quota) => quotaMessage(ledger, quota));
        return { quotas, nextPageToken, cursor: eventId(position) };
      });
    },

    async listDenials(request) {
      const { namespace } = request;
      const page = readPage(request, ["denials", namespace]);
      const position = await store.read((_, at) => at);
      const below = Math.min(Number(page.after) || Infinity, position.sequence + 1);
      const logged = await store.query((db) =>
        readDenials(db, { namespace, below, limit: page.size + 1 }),
      );
      const { items, nextPageToken } = takePage(page, logged, ({ sequence }) => `${sequence}`);
      return { denials: items.map(denialMessage), nextPageToken, cursor: eventId(position) };
    },
  };
}
