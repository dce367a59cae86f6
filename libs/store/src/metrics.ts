import type { Meter } from "@opentelemetry/api";
import type { CommitObserver, Store } from "./store.ts";

const COMMIT_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 15];

export function commitMetrics(meter: Meter, service: string): CommitObserver {
  const labels = { service };
  const failures = meter.createCounter("paddock_store_commit_failures_total", {
    description: "Batches of writes that could not be stored.",
  });
  const durations = meter.createHistogram("paddock_store_commit_duration_seconds", {
    description: "How long a batch took to lock, decide and store.",
    advice: { explicitBucketBoundaries: COMMIT_BUCKETS },
  });
  // A series that begins with its first failure would show no increase.
  failures.add(0, labels);
  return {
    committed: (tookMs) => durations.record(tookMs / 1000, labels),
    failed: () => failures.add(1, labels),
  };
}

export function observeStore(meter: Meter, service: string, store: Store): void {
  const gauge = (name: string, description: string, read: () => number): void =>
    meter
      .createObservableGauge(name, { description })
      .addCallback((result) => result.observe(read(), { service }));
  gauge("paddock_store_leader", "1 on the replica that leads.", () => Number(store.leads));
  gauge("paddock_store_replicas", "Replicas that serve the store.", () => store.replicas);
  gauge("paddock_store_recovering", "1 from a restore until the service has recovered.", () =>
    Number(store.recovery !== undefined),
  );
}
