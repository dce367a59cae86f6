import { useRef } from "preact/hooks";
import type { ServiceName } from "../../src/protocol.ts";
import { Store } from "../store.ts";
import { type Query, useFollowed } from "./followed.ts";
import { listen, type LiveEvent } from "./live.ts";
import { asCallError, type CallError } from "./transport.ts";

const LEAST_PAUSE_MS = 400;
/** A slow query rests for this many times as long as it took, so busy fleets cost no more. */
const REST_FACTOR = 4;
export const RETRY_MS = 3000;

export interface QueryOptions {
  /** The services whose events make it stale. */
  readonly watch?: readonly ServiceName[];
  /** Narrows those events. */
  readonly when?: (event: LiveEvent) => boolean;
  /** Also reads this often, for what changes with no event. */
  readonly everyMs?: number;
}

const changes = new Store(0);

/** Reads every shown query again. Actions call it, so that their effect shows at once. */
export function refreshQueries(): void {
  changes.set(changes.value + 1);
}

/** Keeps `load`'s answer current. It starts afresh whenever one of `keys` changes. */
export function useQuery<Data>(
  load: (signal: AbortSignal) => Promise<Data>,
  keys: readonly unknown[],
  options: QueryOptions = {},
): Query<Data> {
  const latest = useRef({ load, options });
  latest.current = { load, options };

  return useFollowed<Data>((store, signal) => {
    const watches = (service: ServiceName) => latest.current.options.watch?.includes(service);
    const read = coalesced(signal, async () => {
      try {
        store.set({ data: await latest.current.load(signal) });
        return latest.current.options.everyMs;
      } catch (thrown) {
        const error = asCallError(thrown);
        store.set({ data: isPassing(error) ? store.value.data : undefined, error });
        return isPassing(error) ? RETRY_MS : latest.current.options.everyMs;
      }
    });
    const stops = [
      changes.subscribe(read),
      listen({
        onResume: (service) => watches(service) && read(),
        onEvent(event) {
          if (watches(event.service) && (latest.current.options.when?.(event) ?? true)) read();
        },
      }),
    ];
    read();
    signal.addEventListener("abort", () => stops.forEach((stop) => stop()));
  }, keys);
}

export function isPassing({ code }: CallError): boolean {
  return ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "DEADLINE_EXCEEDED", "ABORTED"].includes(code);
}

/** However often it is asked, `work` runs one at a time with a rest. It may name its next turn. */
export function coalesced(
  signal: AbortSignal,
  work: () => Promise<number | undefined>,
): () => void {
  let busy = false;
  let wanted = false;
  let timer: ReturnType<typeof setTimeout> | undefined;

  async function run(): Promise<void> {
    busy = true;
    while (wanted && !signal.aborted) {
      wanted = false;
      clearTimeout(timer);
      const startMs = performance.now();
      const againInMs = await work();
      if (againInMs !== undefined) timer = setTimeout(ask, againInMs);
      const restMs = Math.max(LEAST_PAUSE_MS, REST_FACTOR * (performance.now() - startMs));
      await new Promise((resolve) => setTimeout(resolve, Math.min(restMs, 10_000)));
    }
    busy = false;
  }

  function ask(): void {
    wanted = true;
    // A hidden tab asks nothing. When it is shown again, its streams resume and ask.
    if (!busy && !document.hidden) void run();
  }
  document.addEventListener("visibilitychange", () => wanted && ask(), { signal });
  return ask;
}
