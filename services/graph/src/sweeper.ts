import type { Clock, Wakeup } from "@paddock/runtime";
import type { GraphSettings } from "./settings.ts";
import { trimHistory } from "./store/ended-runs.ts";
import { dropInputs } from "./store/inputs.ts";
import type { GraphStore } from "./store/graph-store.ts";

const SWEEP_EVERY_MS = 10_000;
/** However many runs have ended since, a caller gets this long to read the result. */
const SHORTEST_STAY_MS = 60_000;

/** Drops the inputs of the runs that have ended, and then old runs. */
export async function sweep(
  { clock, store, runEnded }: { clock: Clock; store: GraphStore; runEnded: Wakeup },
  { graphHistory, graphHistoryLimit }: GraphSettings,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    const { latest, unfinished } = await store.read((ledger, { sequence }) => ({
      latest: sequence,
      unfinished: ledger.queue().map(({ number }) => number),
    }));
    await dropInputs(store.core, latest, unfinished);
    const more = await trimHistory(store.core, {
      beforeMs: clock.now() - graphHistory,
      keepLast: graphHistoryLimit,
      surplusBeforeMs: clock.now() - SHORTEST_STAY_MS,
    });
    if (!more) await runEnded.wait(signal, SWEEP_EVERY_MS);
  }
}
