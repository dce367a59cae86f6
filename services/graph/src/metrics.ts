import type { Meter } from "@opentelemetry/api";
import type { Runtime } from "@paddock/runtime";
import type { Ledger } from "./domain/ledger.ts";
import type { Run } from "./domain/run.ts";

const DURATION_BUCKETS = [0.1, 0.5, 1, 5, 15, 60, 300, 900, 3600];

/** The failures that no manifest causes. */
const SERVICE_FAILURES = ["CLUSTER_MISMATCH", "INTERNAL", "KEY_MISMATCH", "RESTORED"];

/** Returns the function that counts a run which has ended. */
export function reportMetrics(
  { meter, clock }: Pick<Runtime, "meter" | "clock">,
  ledger: Ledger,
): (run: Run) => void {
  const gauge = (name: string, description: string): ReturnType<Meter["createObservableGauge"]> =>
    meter.createObservableGauge(name, { description });
  const runs = gauge("paddock_graph_runs", "Unfinished runs by state.");
  const objects = gauge("paddock_graph_inventory_objects", "Objects in all sets.");
  const oldest = gauge("paddock_graph_oldest_queued_seconds", "The longest wait of a queued run.");
  meter.addBatchObservableCallback(
    (result) => {
      const queued = ledger.queue().filter(({ state }) => state === "QUEUED");
      const nowMs = clock.now();
      result.observe(runs, ledger.runs.size - queued.length, { state: "running" });
      result.observe(runs, queued.length, { state: "queued" });
      result.observe(oldest, Math.max(0, nowMs - (queued[0]?.createdAtMs ?? nowMs)) / 1000);
      result.observe(objects, ledger.inventory.size);
    },
    [runs, objects, oldest],
  );

  const durations = meter.createHistogram("paddock_graph_run_duration_seconds", {
    description: "From a run's arrival to its end, by kind and final state.",
    advice: { explicitBucketBoundaries: DURATION_BUCKETS },
  });
  const failures = meter.createCounter("paddock_graph_run_failures_total", {
    description: "Runs that failed, by the reason of their first failure.",
  });
  // An alert on an increase misses the first one of a series that starts with it.
  for (const reason of SERVICE_FAILURES) failures.add(0, { reason });
  return ({ kind, state, failure, createdAtMs, endedAtMs = createdAtMs }) => {
    if (failure && state === "FAILED") failures.add(1, { reason: failure.reason });
    const labels = { kind: kind.toLowerCase(), state: state.toLowerCase() };
    durations.record((endedAtMs - createdAtMs) / 1000, labels);
  };
}
