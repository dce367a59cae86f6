import { LeasingServiceDefinition } from "@paddock/api/leasing";
import { startRelay } from "@paddock/events";
import { connectNeighbour } from "@paddock/links";
import type { Service } from "@paddock/runtime";
import { boskosListener } from "./boskos/server.ts";
import { ConfigKeeper } from "./config-keeper.ts";
import { startLinks } from "./links/start.ts";
import { reportMetrics } from "./metrics.ts";
import { ESSENTIAL_METHODS, leasingHandlers } from "./rpc/handlers.ts";
import { requestSchemas } from "./rpc/schemas.ts";
import { type LeasingSettings, leasingSettings } from "./settings.ts";
import { StepRunner } from "./steps/runner.ts";
import { FleetStore } from "./store/fleet-store.ts";
import { watchDeadlines } from "./sweeper.ts";

const BOSKOS_PORT_OFFSET = 1;

export const leasing: Service<LeasingSettings> = {
  name: "leasing",
  settings: leasingSettings,
  async start(runtime, settings) {
    // A bad config stops the start before the store is touched.
    const config = await ConfigKeeper.load(runtime, settings.leasingConfig);
    const neighbours = {
      capacity: connectNeighbour(runtime, "capacity", settings),
      quota: connectNeighbour(runtime, "quota", settings),
    };
    const graph = connectNeighbour(runtime, "graph", settings);
    const fleetStore = await FleetStore.open(runtime, settings);
    const { store } = fleetStore;
    await config.start(fleetStore, settings.leasingStandby);

    const handlers = leasingHandlers(runtime, fleetStore, config, neighbours);
    runtime.serve(LeasingServiceDefinition, handlers, requestSchemas, {
      essential: ESSENTIAL_METHODS,
    });
    runtime.listen("boskos", BOSKOS_PORT_OFFSET, boskosListener(runtime, fleetStore), {
      essential: ["/update", "/release"],
    });
    reportMetrics(runtime, fleetStore.fleet, config);

    const steps = new StepRunner(runtime, fleetStore, graph);
    runtime.run("steps", (stop) =>
      store.whileLeading(stop, (term) =>
        config.current ? steps.run(term) : steps.standDown(term),
      ),
    );
    runtime.run("deadlines", (stop) =>
      store.whileLeading(stop, (term) => watchDeadlines(runtime.clock, fleetStore, term)),
    );
    startLinks(runtime, fleetStore, neighbours);
    startRelay(runtime, store);
  },
};
