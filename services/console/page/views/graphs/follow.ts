import type { Run, Vertex } from "@paddock/api/graph";
import { api, asCallError, type Query, useFollowed } from "../../api/index.ts";
import { coalesced, isPassing } from "../../api/query.ts";
import type { Store } from "../../store.ts";

const RETRY_MS = 2000;

export interface RunView {
  readonly run: Run;
  /** By index. */
  readonly vertices: ReadonlyMap<number, Vertex>;
}

/** A run and its vertices, kept current from its own stream, which sends only what has changed. */
export function useRun(id: string): Query<RunView> {
  return useFollowed((store, shown) => follow(id, store, shown), [id]);
}

function follow(id: string, store: Store<Query<RunView>>, shown: AbortSignal): void {
  const vertices = new Map<number, Vertex>();
  let run: Run | undefined;
  let cursor = "";
  // A large run changes far more often than it is worth drawing.
  const draw = coalesced(shown, async () => {
    if (run) store.set({ data: { run, vertices: new Map(vertices) } });
    return undefined;
  });

  const watch = coalesced(shown, async () => {
    if (run?.endTime) return undefined;
    // A hidden tab gives its connection up, as all tabs share six.
    const hidden = new AbortController();
    const signal = AbortSignal.any([shown, hidden.signal]);
    document.addEventListener("visibilitychange", () => hidden.abort(), { signal });
    try {
      for await (const message of api.graph.watchRun({ id, cursor }, { signal })) {
        for (const vertex of message.vertices) vertices.set(vertex.index, vertex);
        run = message.run ?? run;
        cursor = message.cursor;
        draw();
      }
    } catch (thrown) {
      const error = asCallError(thrown);
      if (!signal.aborted)
        store.set({ data: isPassing(error) ? store.value.data : undefined, error });
      if (!signal.aborted && !isPassing(error)) return undefined;
    } finally {
      hidden.abort();
    }
    return RETRY_MS;
  });
  watch();
}
