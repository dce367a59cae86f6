import { PAGE_SIZE } from "@paddock/client/calls";
import type { ServiceName } from "../../src/protocol.ts";
import type { Store } from "../store.ts";
import { type Query, useFollowed } from "./followed.ts";
import { listen, type LiveEvent, liveStatus } from "./live.ts";
import { coalesced, isPassing, RETRY_MS } from "./query.ts";
import { Replica, type Change } from "./replica.ts";
import { asCallError } from "./transport.ts";

/** Enough to fill a screen, so that a large fleet shows as soon as a small one. */
const FIRST_PAGE_SIZE = 100;
/** For a user who may list but not watch, and after a refusal. */
const UNWATCHED_MS = 15_000;

export interface Source<Item> {
  readonly service: ServiceName;
  readonly list: (signal: AbortSignal) => AsyncIterable<readonly Change<Item>[]>;
  /** What one of the service's events does to the list. */
  readonly changesIn: (event: LiveEvent) => readonly Change<Item>[];
}

export interface Mirror<Item> {
  /** In the order of their keys. */
  readonly items: readonly Item[];
  /** False while the first listing is still arriving. */
  readonly complete: boolean;
}

/** For lists too long to read again at each event: they are listed once, and events amend them. */
export function useMirror<Item>(
  source: Source<Item>,
  keys: readonly unknown[],
): Query<Mirror<Item>> {
  return useFollowed((store, shown) => follow(source, store, shown), keys);
}

function follow<Item>(
  source: Source<Item>,
  store: Store<Query<Mirror<Item>>>,
  signal: AbortSignal,
) {
  const replica = new Replica<Item>();
  const statusNow = () => liveStatus.value.services[source.service];

  const publish = coalesced(signal, async () => {
    store.set({ ...store.value, data: { items: replica.items(), complete: replica.complete } });
    // Drawing counts towards the time taken, and so towards the rest that follows.
    await new Promise((resolve) => setTimeout(resolve));
    return undefined;
  });

  const list = coalesced(signal, async () => {
    try {
      replica.beginListing();
      for await (const page of source.list(signal)) {
        replica.addPage(page);
        if (!replica.complete) publish();
      }
      replica.endListing();
      store.set({ data: { items: replica.items(), complete: true } });
      return statusNow()?.state === "live" ? undefined : UNWATCHED_MS;
    } catch (thrown) {
      const error = asCallError(thrown);
      replica.abandonListing();
      store.set({ data: store.value.data, error });
      return isPassing(error) ? RETRY_MS : UNWATCHED_MS;
    }
  });

  // A listing starts only after the stream has, so that no change falls between the two.
  let status = statusNow();
  if (status) list();
  const stops = [
    liveStatus.subscribe(() => {
      if (statusNow() !== status) list();
      status = statusNow();
    }),
    listen({
      onEvent(event) {
        if (event.service !== source.service) return;
        if (event.event?.truncated) return list();
        const changes = source.changesIn(event);
        replica.apply(changes);
        if (changes.length > 0 && store.value.data) publish();
      },
    }),
  ];
  signal.addEventListener("abort", () => stops.forEach((stop) => stop()));
}

/** A list's pages: a small one, and then full ones. */
export async function* smallPageFirst<Page extends { nextPageToken: string }>(
  list: (page: { pageSize: number; pageToken: string }) => Promise<Page>,
): AsyncGenerator<Page> {
  let page = await list({ pageSize: FIRST_PAGE_SIZE, pageToken: "" });
  yield page;
  while (page.nextPageToken !== "") {
    page = await list({ pageSize: PAGE_SIZE, pageToken: page.nextPageToken });
    yield page;
  }
}
