import { CapacityServiceDefinition } from "@paddock/api/capacity";
import { startRelay } from "@paddock/events";
import { connect } from "@paddock/kube";
import type { Service } from "@paddock/runtime";
import { reportMetrics } from "./metrics.ts";
import { capacityHandlers } from "./rpc/handlers.ts";
import { requestSchemas } from "./rpc/schemas.ts";
import { Leader } from "./scaler/leader.ts";
import { type CapacitySettings, capacitySettings } from "./settings.ts";
import { CapacityStore } from "./store/capacity-store.ts";
import { World } from "./world.ts";

export const capacity: Service<CapacitySettings> = {
  name: "capacity",
  settings: capacitySettings,
  async start(runtime, settings) {
    const { clock, log, tracer } = runtime;
    // A bad kubeconfig or config file stops the start before the store is touched.
    const client = await connect({ kubeconfig: settings.kubeconfig, clock });
    runtime.onStop(() => client.close());
    const world = await World.start(runtime, client, settings);
    runtime.readyWhen(() => world.unready);
    const store = await CapacityStore.open(runtime, world);

    const backends = { clock, log, tracer, settings, client, store, world };
    runtime.serve(CapacityServiceDefinition, capacityHandlers(backends), requestSchemas, {
      essential: ["releaseClaims"],
    });
    const countResize = reportMetrics(runtime.meter, backends);
    store.lead("scaler", (term) => new Leader(backends, term, countResize).run());
    startRelay(runtime, store.core);
  },
};
