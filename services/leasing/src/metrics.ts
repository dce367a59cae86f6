import type { Meter } from "@opentelemetry/api";
import type { ConfigFile } from "@paddock/documents";
import type { Runtime } from "@paddock/runtime";
import { CONVENTIONAL_STATES } from "./boskos/metrics.ts";
import type { FleetConfig } from "./domain/config.ts";
import type { Fleet } from "./domain/fleet.ts";
import { STATE } from "./domain/states.ts";
import { oldestRequests, typeStatus } from "./domain/status.ts";

/** Gauges read memory as it stands, so that a scrape works while the database does not. */
export function reportMetrics(
  { meter, clock }: Runtime,
  fleet: Fleet,
  config: ConfigFile<FleetConfig>,
): void {
  const gauge = (name: string, description: string): ReturnType<Meter["createObservableGauge"]> =>
    meter.createObservableGauge(name, { description });
  const resources = gauge("boskos_resources", "Resources by type and state.");
  const waiters = gauge("paddock_leasing_waiters", "Queued requests that could use the type.");
  const oldestWait = gauge(
    "paddock_leasing_oldest_wait_seconds",
    "How long the oldest request for the type has waited.",
  );
  const quarantined = gauge("paddock_leasing_quarantined", "Resources in quarantine.");
  const standby = gauge("paddock_leasing_standby", "1 while on standby.");
  const refused = gauge("paddock_leasing_config_refused", "1 while the config file is refused.");

  meter.addBatchObservableCallback(
    (result) => {
      const oldest = oldestRequests(fleet);
      const nowMs = clock.now();
      for (const type of fleet.typeNames()) {
        const { total, states, waiting } = typeStatus(fleet, type);
        let other = total;
        for (const state of CONVENTIONAL_STATES) {
          result.observe(resources, states[state] ?? 0, { type, state });
          other -= states[state] ?? 0;
        }
        result.observe(resources, other, { type, state: "other" });
        result.observe(waiters, waiting, { type });
        result.observe(oldestWait, Math.max(0, nowMs - (oldest.get(type) ?? nowMs)) / 1000, {
          type,
        });
        result.observe(quarantined, states[STATE.quarantined] ?? 0, { type });
      }
      result.observe(standby, Number(fleet.onStandby));
      result.observe(refused, Number(config.error !== undefined));
    },
    [resources, waiters, oldestWait, quarantined, standby, refused],
  );
}
