import type { Meter } from "@opentelemetry/api";
import type { Ledger } from "./domain/ledger.ts";
import type { Run } from "./domain/run.ts";

const DURATION_BUCKETS = [0.1, 0.5, 1, 5, 15, 60, 300, 900, 3600];

/** Returns the function that counts a run which has ended. */
export function reportMetrics(meter: Meter, ledger: Ledger): (run: Run) => void {
  const gauge = (name: string, description: string): ReturnType<Meter["createObservableGauge"]> =>
    meter.createObservableGauge(name, { description });
  const runs = gauge("paddock_graph_runs", "Unfinished runs by state.");
  const objects = gauge("paddock_graph_inventory_objects", "Objects in all sets.");
  meter.addBatchObservableCallback(
    (result) => {
      const running = ledger.queue().filter(({ state }) => state === "RUNNING").length;
      result.observe(runs, running, { state: "running" });
      result.observe(runs, ledger.runs.size - running, { state: "queued" });
      result.observe(objects, ledger.inventory.size);
    },
    [runs, objects],
  );

  const durations = meter.createHistogram("paddock_graph_run_duration_seconds", {
    description: "From a run's arrival to its end, by kind and final state.",
    advice: { explicitBucketBoundaries: DURATION_BUCKETS },
  });
  return ({ kind, state, createdAtMs, endedAtMs = createdAtMs }) => {
    const labels = { kind: kind.toLowerCase(), state: state.toLowerCase() };
    durations.record((endedAtMs - createdAtMs) / 1000, labels);
  };
}
