import { MaintenanceServiceDefinition } from "@paddock/api/maintenance";
import { ConfigFile } from "@paddock/documents";
import { startRelay } from "@paddock/events";
import { connect } from "@paddock/kube";
import type { Service } from "@paddock/runtime";
import { PORT_OFFSETS } from "@paddock/runtime/ports";
import { KubeCluster } from "./cluster/kube-cluster.ts";
import { FleetWatcher } from "./cluster/watcher.ts";
import { parseConfig } from "./config/index.ts";
import { infoListener } from "./info/listener.ts";
import { reportMetrics } from "./metrics.ts";
import { connectNeighbours } from "./neighbours.ts";
import { createPlugins } from "./plugins/index.ts";
import { Courier } from "./reconciler/courier.ts";
import { Inspector } from "./reconciler/inspector.ts";
import { Reconciler } from "./reconciler/reconciler.ts";
import { recoverIfRestored } from "./reconciler/recovering.ts";
import { RECOVERING } from "./rpc/access.ts";
import { maintenanceHandlers } from "./rpc/handlers.ts";
import { requestSchemas } from "./rpc/schemas.ts";
import { type MaintenanceSettings, maintenanceSettings } from "./settings.ts";
import { MaintenanceStore } from "./store/maintenance-store.ts";

/** The courier's events can take half of them. */
const REQUESTS_IN_FLIGHT = 64;
const SWEEP_BUCKETS = [0.01, 0.05, 0.1, 0.25, 0.5, 1, 5, 15, 60];

export const maintenance: Service<MaintenanceSettings> = {
  name: "maintenance",
  settings: maintenanceSettings,
  async start(runtime, settings) {
    const { clock, log, meter } = runtime;
    // A bad config or kubeconfig stops the start before the store is touched.
    const config = await ConfigFile.load(runtime, settings.maintenanceConfig, parseConfig);
    const { kubeconfig } = settings;
    const kube = await connect({ kubeconfig, clock, concurrency: REQUESTS_IN_FLIGHT });
    runtime.onStop(() => kube.close());
    // Checks on an API that hangs must not take up the requests that cordons and evictions need.
    const forPlugins = await connect({ kubeconfig, clock, concurrency: REQUESTS_IN_FLIGHT });
    runtime.onStop(() => forPlugins.close());
    const store = await MaintenanceStore.open(runtime, settings);

    const watcher = new FleetWatcher(kube, log);
    runtime.run("cluster", (stop) => watcher.run(stop));
    runtime.readyWhen(() => watcher.problem ?? (store.core.recovery && RECOVERING));

    const plugins = createPlugins({ kube: forPlugins, clock, log });
    const neighbours = connectNeighbours(runtime, settings);
    const sources = { clock, store, fleet: watcher.fleet, config, plugins, neighbours };
    const inspector = new Inspector({ problem: () => watcher.problem, ...sources });
    const handlers = maintenanceHandlers({ store, inspector, clock });
    runtime.serve(MaintenanceServiceDefinition, handlers, requestSchemas, {
      essential: ["assignNodes", "completeNodes", "freezeFleet"],
    });
    runtime.listen("status", PORT_OFFSETS.status, infoListener(runtime, inspector));

    const cluster = new KubeCluster(kube, watcher);
    const courier = new Courier({ clock, log, plugins, cluster });
    const sweeps = meter.createHistogram("paddock_maintenance_sweep_duration_seconds", {
      description: "How long it took to give every node a pass.",
      advice: { explicitBucketBoundaries: SWEEP_BUCKETS },
    });
    const reconciler = new Reconciler({
      log,
      cluster,
      courier,
      counters: reportMetrics(meter, { store, inspector, kube, clock, log }),
      deletedGraceMs: settings.maintenanceDeletedGrace,
      massFailurePercent: settings.maintenanceMassFailurePercent,
      swept: (tookMs) => sweeps.record(tookMs / 1000),
      ...sources,
    });
    watcher.listener = reconciler;
    config.follow(() => reconciler.configChanged());
    runtime.run("courier", (stop) => courier.run(stop));
    runtime.run("reconciler", async (stop) => {
      await watcher.untilSynced(stop);
      await store.core.whileLeading(stop, async (term) => {
        await recoverIfRestored({ log, ...sources }, term);
        await reconciler.lead(term);
      });
    });
    startRelay(runtime, store.core);
  },
};
