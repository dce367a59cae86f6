import { invalidField, readPage, takePage } from "@paddock/runtime";
import {
  type HoldFilter,
  type HoldKey,
  latestFirst,
  presentHolds,
  usageKey,
  usageOf,
} from "../domain/holds.ts";
import { endedHolds, endedUsage } from "../store/ended-leases.ts";
import { holdMessage, usageMessage } from "../wire/messages.ts";
import { given } from "../wire/requests.ts";
import type { Backends, Handlers } from "./calls.ts";

export function historyHandlers({ store, clock }: Backends): Handlers<"listHolds" | "listUsage"> {
  return {
    async listHolds(request) {
      const filter = filterOf(request);
      const page = readPage(request, filter);
      const after = page.after === undefined ? undefined : parseHoldKey(page.after);
      // Memory first: a hold that ends between the two reads is then found twice, not missed.
      const present = await store.read((fleet) => presentHolds(fleet, filter));
      const ended = await endedHolds(store.core, filter, after, page.size + 1);
      const later = present.filter((hold) => !after || latestFirst(after, hold) < 0);
      const holds = new Map([...later, ...ended].map((hold) => [holdKey(hold), hold]));
      const sorted = [...holds.values()].toSorted(latestFirst);
      const { items, nextPageToken } = takePage(page, sorted, holdKey);
      return { holds: items.map(holdMessage), nextPageToken };
    },

    async listUsage(request) {
      const filter = filterOf(request);
      const page = readPage(request, ["usage", filter]);
      const sums = await endedUsage(store.core, filter);
      const present = await store.read((fleet) => presentHolds(fleet, filter));
      for (const hold of present) sums.add(usageOf(hold, clock.now()));
      const rest = sums.sorted().filter((usage) => usageKey(usage) > (page.after ?? ""));
      const { items, nextPageToken } = takePage(page, rest, usageKey);
      return { usage: items.map(usageMessage), nextPageToken };
    },
  };
}

function filterOf(request: {
  resource?: string;
  type: string;
  owner: string;
  startTime: Date | undefined;
  endTime: Date | undefined;
}): HoldFilter {
  return {
    resource: given(request.resource ?? ""),
    type: given(request.type),
    owner: given(request.owner),
    fromMs: request.startTime?.getTime(),
    untilMs: request.endTime?.getTime(),
  };
}

function holdKey({ token, resource }: HoldKey): string {
  return `${token} ${resource}`;
}

function parseHoldKey(key: string): HoldKey {
  const [, token, resource] = /^(\d{1,16}) ([a-z0-9.-]+)$/.exec(key) ?? [];
  if (resource === undefined) throw invalidField("page_token", "belongs to another list");
  return { token: Number(token), resource };
}
