import { eventId } from "@paddock/events";
import { readPage, takePage } from "@paddock/runtime";
import { ownsSet } from "../domain/ownership.ts";
import { memberMessage, setMessage } from "../wire/messages.ts";
import { ownSet, standingOf } from "./access.ts";
import type { Backends, Handlers } from "./calls.ts";

export function setHandlers({
  store,
}: Backends): Handlers<"getSet" | "listSets" | "listSetObjects"> {
  return {
    async getSet({ name }, call) {
      const who = await standingOf(call);
      return store.read((ledger) => ({
        set: setMessage(ledger, ownSet(ledger.inventory, who, name)),
      }));
    },

    async listSets(request, call) {
      const who = await standingOf(call);
      const page = readPage(request, {});
      return store.read((ledger, position) => {
        const all = ledger.inventory.setsAfter(page.after, (set) => ownsSet(who, set));
        const { items, nextPageToken } = takePage(page, all, ({ name }) => name);
        const sets = items.map((set) => setMessage(ledger, set));
        return { sets, nextPageToken, cursor: eventId(position) };
      });
    },

    async listSetObjects(request, call) {
      const who = await standingOf(call);
      const { name } = request;
      const page = readPage(request, { name });
      return store.read(({ inventory }) => {
        ownSet(inventory, who, name);
        const all = inventory.members(name, page.after);
        const { items, nextPageToken } = takePage(page, all, ({ id }) => id);
        return { objects: items.map(memberMessage), nextPageToken };
      });
    },
  };
}
