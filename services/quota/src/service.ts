import { QuotaServiceDefinition } from "@paddock/api/quota";
import { startRelay } from "@paddock/events";
import { connect } from "@paddock/kube";
import type { Service } from "@paddock/runtime";
import { admissionHandlers } from "./admission/handlers.ts";
import { Census } from "./census/census.ts";
import { NOT_SYNCED } from "./domain/judging.ts";
import { rulesFrom, startHierarchy } from "./hierarchy/start.ts";
import { reportMetrics } from "./metrics.ts";
import { quotaHandlers } from "./rpc/handlers.ts";
import { requestSchemas } from "./rpc/schemas.ts";
import { type QuotaSettings, quotaSettings } from "./settings.ts";
import { QuotaStore } from "./store/quota-store.ts";

export const quota: Service<QuotaSettings> = {
  name: "quota",
  settings: quotaSettings,
  async start(runtime, settings) {
    const { clock, log } = runtime;
    // A bad kubeconfig stops the start before the store is touched.
    const cluster = await connect({ kubeconfig: settings.kubeconfig, clock });
    runtime.onStop(() => cluster.close());
    const store = await QuotaStore.open(runtime, settings);
    const counters = reportMetrics(runtime.meter, store.ledger);
    const rules = rulesFrom(settings);
    const parts = { store, cluster, clock, log, counters, settings, rules };
    runtime.serve(QuotaServiceDefinition, quotaHandlers(parts), requestSchemas, {
      essential: ["releaseClaims"],
    });

    const handlers = admissionHandlers({ store, clock, counters, audit: settings.quotaAudit });
    await startHierarchy(runtime, settings, { cluster, store, rules, ...handlers });
    runtime.readyWhen(() => (store.ledger.synced ? undefined : NOT_SYNCED));
    store.lead("census", (term) => new Census(parts, term).run());
    startRelay(runtime, store.core);
  },
};
