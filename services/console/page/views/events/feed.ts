import { useEffect, useState } from "preact/hooks";
import {
  api,
  type LiveEvent,
  liveStatus,
  SERVICE_NAMES,
  type ServiceName,
} from "../../api/index.ts";
import { listen } from "../../api/live.ts";
import { coalesced } from "../../api/query.ts";
import { type Entry, entryOf, merged } from "./entry.ts";
import { recentOf } from "./recent.ts";

export const KEPT_OF_EACH_SERVICE = 500;

export interface Feed {
  /** Newest first. */
  readonly entries: readonly Entry[];
  /** How many services' recent events are still being read. */
  readonly loading: number;
}

/** The services' recent events, and then each new one. */
export function useFeed(): Feed {
  const [feed, setFeed] = useState<Feed>({ entries: [], loading: 1 });
  useEffect(() => {
    const shown = new AbortController();
    let entries: Entry[] = [];
    let fresh: Entry[] = [];
    let loading = 0;
    const merge = () => {
      entries = merged(entries, fresh, KEPT_OF_EACH_SERVICE);
      fresh = [];
    };
    const draw = coalesced(shown.signal, async () => {
      merge();
      setFeed({ entries, loading });
      return undefined;
    });
    const add = (live: LiveEvent) => {
      const entry = entryOf(live);
      if (entry && fresh.push(entry) > KEPT_OF_EACH_SERVICE) merge();
      draw();
    };
    const catchUp = (service: ServiceName) => {
      loading += 1;
      void readRecent(service, add, shown.signal).finally(() => {
        loading -= 1;
        draw();
      });
    };
    const stop = listen({ onEvent: add, onResume: catchUp });
    for (const service of SERVICE_NAMES) {
      if (liveStatus.value.services[service]?.state === "live") catchUp(service);
    }
    draw();
    return () => {
      stop();
      shown.abort();
    };
  }, []);
  return feed;
}

async function readRecent(
  service: ServiceName,
  add: (live: LiveEvent) => void,
  signal: AbortSignal,
): Promise<void> {
  const watch = (cursor: string): AsyncIterable<{ cursor: string }> =>
    api[service].watch({ cursor }, { signal });
  try {
    for await (const message of recentOf(watch)) add({ service, ...message } as LiveEvent);
  } catch {
    // The view has gone, or the service is down, which the banner says. It is read when it is back.
  }
}
