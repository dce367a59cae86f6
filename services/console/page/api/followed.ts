import { useEffect, useMemo } from "preact/hooks";
import { Store, useStore } from "../store.ts";
import type { CallError } from "./transport.ts";

export interface Query<Data> {
  /** The last answer, which stays while a later attempt fails. */
  readonly data?: Data;
  /** Why the last attempt failed. */
  readonly error?: CallError;
}

interface Staleness {
  readonly since: Date;
  readonly message: string;
}

/** The shown queries that have only an old answer, oldest first. Their streams may well be live. */
export const staleQueries = new Store<ReadonlyMap<object, Staleness>>(new Map());

/** A query that `follow` keeps current while it is shown. It starts afresh when `keys` change. */
export function useFollowed<Data>(
  follow: (store: Store<Query<Data>>, shown: AbortSignal) => void,
  keys: readonly unknown[],
): Query<Data> {
  const store = useMemo(() => new Store<Query<Data>>({}), keys);
  useEffect(() => {
    const shown = new AbortController();
    const stop = store.subscribe(() => {
      const { data, error } = store.value;
      markStale(store, data === undefined ? undefined : error);
    });
    follow(store, shown.signal);
    return () => {
      stop();
      shown.abort();
      markStale(store, undefined);
    };
  }, [store]);
  return useStore(store);
}

function markStale(query: object, cause: CallError | undefined): void {
  if (staleQueries.value.has(query) === (cause !== undefined)) return;
  const stale = new Map(staleQueries.value);
  if (cause) stale.set(query, { since: new Date(), message: cause.message });
  else stale.delete(query);
  staleQueries.set(stale);
}
