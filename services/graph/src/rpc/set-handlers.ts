import { eventId } from "@paddock/events";
import { readPage, takePage } from "@paddock/runtime";
import { setNotFound } from "../domain/refusals.ts";
import { memberMessage, setMessage } from "../wire/messages.ts";
import { accepted, type Backends, type Handlers } from "./calls.ts";

export function setHandlers({
  store,
}: Backends): Handlers<"getSet" | "listSets" | "listSetObjects"> {
  return {
    getSet: ({ name }) =>
      store.read((ledger) => {
        const set = accepted(ledger.inventory.sets.get(name) ?? setNotFound(name));
        return { set: setMessage(ledger, set) };
      }),

    listSets(request) {
      const page = readPage(request, {});
      return store.read((ledger, position) => {
        const all = ledger.inventory.setsAfter(page.after);
        const { items, nextPageToken } = takePage(page, all, ({ name }) => name);
        const sets = items.map((set) => setMessage(ledger, set));
        return { sets, nextPageToken, cursor: eventId(position) };
      });
    },

    listSetObjects(request) {
      const { name } = request;
      const page = readPage(request, { name });
      return store.read(({ inventory }) => {
        accepted(inventory.sets.get(name) ?? setNotFound(name));
        const all = inventory.members(name, page.after);
        const { items, nextPageToken } = takePage(page, all, ({ id }) => id);
        return { objects: items.map(memberMessage), nextPageToken };
      });
    },
  };
}
