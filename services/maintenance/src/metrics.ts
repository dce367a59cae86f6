import type { Attributes, Meter } from "@opentelemetry/api";
import type { KubeClient } from "@paddock/kube";
import type { Runtime } from "@paddock/runtime";
import { STATES } from "./domain/config.ts";
import { PHASES, stateOf } from "./domain/requests/request.ts";
import { countShuffles } from "./metrics-shuffles.ts";
import type { Counters } from "./reconciler/counters.ts";
import type { Inspector } from "./reconciler/inspector.ts";
import type { MaintenanceStore } from "./store/maintenance-store.ts";

interface Sources extends Pick<Runtime, "clock" | "log"> {
  readonly store: MaintenanceStore;
  readonly inspector: Inspector;
  readonly kube: KubeClient;
}

type Observe = (value: number, labels?: Attributes) => void;

const LIVE_STATES = ["unapproved", "running", "soaking", "paused", "cancelling"];

/** Every replica reports the gauges. The counters, which are upstream's, move on the leader. */
export function reportMetrics(meter: Meter, sources: Sources): Counters {
  const gauge = (name: string, description: string, read: (observe: Observe) => void): void =>
    meter
      .createObservableGauge(`paddock_maintenance_${name}`, { description })
      .addCallback((result) => read((value, labels) => result.observe(value, labels)));
  const { inspector } = sources;
  const { ledger } = sources.store;
  const requests = () => [...ledger.book.requests.values()];

  gauge("requests", "Unfinished requests by state.", (observe) => {
    const states = requests().map(stateOf);
    for (const state of LIVE_STATES) observe(countOf(states, state), { state });
  });
  gauge("holds", "The nodes of unfinished requests, by phase.", (observe) => {
    const progress = requests().map(({ id }) => ledger.book.progress(id));
    for (const phase of PHASES)
      observe(
        progress.reduce((sum, one) => sum + one[phase], 0),
        { phase },
      );
  });
  gauge("slots", "Nodes that Paddock has out of service.", (observe) => observe(ledger.slots.size));
  gauge(
    "oldest_slot_timestamp_seconds",
    "When the node that is out longest left service.",
    (observe) => {
      const takenAtMs = Array.from(ledger.slots.values(), (slot) => slot.takenAtMs);
      if (takenAtMs.length > 0) observe(Math.min(...takenAtMs) / 1000);
    },
  );
  gauge("frozen", "1 while the fleet is frozen.", (observe) =>
    observe(ledger.fleet.freeze ? 1 : 0),
  );
  gauge("mass_failure", "1 while many nodes fail at once.", (observe) =>
    observe(ledger.fleet.massFailure ? 1 : 0),
  );
  gauge("config_refused", "1 while the config file is refused.", (observe) =>
    observe(inspector.config.error === undefined ? 0 : 1),
  );

  gauge(
    "cluster_synced",
    "0 while the Nodes cannot be followed, so that none is admitted.",
    (observe) => observe(inspector.problem === undefined ? 1 : 0),
  );

  // A fleet that has not been read yet would look like an empty one.
  const fleetGauge: typeof gauge = (name, description, read) =>
    gauge(name, description, (observe) => {
      if (inspector.problem === undefined) read(observe);
    });
  const statuses = () => Array.from(inspector.fleet.nodes(), ({ name }) => inspector.status(name));
  const domains = () =>
    inspector.budgets().flatMap(({ budget, origin, domains: all }) =>
      all.map((usage) => ({
        usage,
        labels: { budget: budget.name, origin, domain: usage.value },
      })),
    );

  fleetGauge("nodes", "Nodes by state.", (observe) => {
    const states = statuses().map((status) => status?.state);
    for (const state of STATES) observe(countOf(states, state), { state });
  });
  fleetGauge("corrupt_nodes", "Nodes whose annotation cannot be read.", (observe) =>
    observe(statuses().filter((status) => status?.corruption !== undefined).length),
  );
  fleetGauge("budget_unavailable", "Unavailable nodes in each domain of a budget.", (observe) => {
    for (const { usage, labels } of domains()) observe(usage.unavailable, labels);
  });
  fleetGauge("budget_limit", "The most that each domain of a budget allows.", (observe) => {
    for (const { usage, labels } of domains()) {
      if (usage.limit !== undefined) observe(usage.limit, labels);
    }
  });

  const failures = meter.createCounter("maintenance_controller_transition_failure_count", {
    description: "Failures of a profile's checks, triggers and notifiers.",
  });
  return {
    transitionFailed: (profile) => failures.add(1, { profile }),
    shuffled: countShuffles(meter, { ...sources, fleet: inspector.fleet }),
  };
}

function countOf(values: readonly unknown[], wanted: string): number {
  return values.filter((value) => value === wanted).length;
}
