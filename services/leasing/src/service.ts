import { LeasingServiceDefinition } from "@paddock/api/leasing";
import { ConfigFile } from "@paddock/documents";
import { startRelay } from "@paddock/events";
import { connectNeighbour } from "@paddock/links";
import type { Service } from "@paddock/runtime";
import { PORT_OFFSETS } from "@paddock/runtime/ports";
import { boskosListener } from "./boskos/server.ts";
import { parseConfig } from "./config/index.ts";
import { startLinks } from "./links/start.ts";
import { reportMetrics } from "./metrics.ts";
import { ESSENTIAL_METHODS, leasingHandlers } from "./rpc/handlers.ts";
import { requestSchemas } from "./rpc/schemas.ts";
import { type LeasingSettings, leasingSettings } from "./settings.ts";
import { enterService, followConfig } from "./start-up.ts";
import { StepRunner } from "./steps/runner.ts";
import { LeasingStore } from "./store/leasing-store.ts";
import { watchDeadlines } from "./sweeper.ts";

export const leasing: Service<LeasingSettings> = {
  name: "leasing",
  settings: leasingSettings,
  async start(runtime, settings) {
    // A bad config stops the start before the store is touched.
    const config = await ConfigFile.load(runtime, settings.leasingConfig, parseConfig);
    const neighbours = {
      capacity: connectNeighbour(runtime, "capacity", settings),
      quota: connectNeighbour(runtime, "quota", settings),
    };
    const graph = connectNeighbour(runtime, "graph", settings);
    const store = await LeasingStore.open(runtime, settings);
    await enterService(runtime.log, store, settings.leasingStandby);
    await followConfig(runtime.log, store, config);

    const handlers = leasingHandlers(runtime, store, config, neighbours);
    runtime.serve(LeasingServiceDefinition, handlers, requestSchemas, {
      essential: ESSENTIAL_METHODS,
    });
    runtime.listen("boskos", PORT_OFFSETS.boskos, boskosListener(runtime, store), {
      essential: ["/update", "/release"],
    });
    reportMetrics(runtime, store.fleet, config);

    const steps = new StepRunner(runtime, store, graph);
    store.lead("steps", (term) => (config.current ? steps.run(term) : steps.standDown(term)));
    store.lead("deadlines", (term) => watchDeadlines(runtime.clock, store, term));
    startLinks(runtime, store, neighbours);
    startRelay(runtime, store.core);
  },
};
