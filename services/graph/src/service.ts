import { GraphServiceDefinition } from "@paddock/api/graph";
import { startRelay } from "@paddock/events";
import { connect } from "@paddock/kube";
import { type Service, Wakeup } from "@paddock/runtime";
import { LIMITS } from "./domain/limits.ts";
import type { Run } from "./domain/run.ts";
import { reportMetrics } from "./metrics.ts";
import { graphHandlers } from "./rpc/handlers.ts";
import { requestSchemas } from "./rpc/schemas.ts";
import { Runner } from "./runner/runner.ts";
import { type GraphSettings, graphSettings } from "./settings.ts";
import { GraphStore } from "./store/graph-store.ts";
import { sweep } from "./sweeper.ts";

export const graph: Service<GraphSettings> = {
  name: "graph",
  settings: graphSettings,
  async start(runtime, settings) {
    const { clock, log } = runtime;
    // A bad kubeconfig stops the start before the store is touched.
    const { kubeconfig } = settings;
    const cluster = await connect({ kubeconfig, clock, concurrency: LIMITS.concurrency });
    runtime.onStop(() => cluster.close());
    const store = await GraphStore.open(runtime, settings);
    const countRun = reportMetrics(runtime, store.ledger);
    const runEnded = new Wakeup(clock);
    const onEnded = (run: Run): void => {
      const { id, name, kind, state, progress, caller, options, failure } = run;
      const who = { caller: caller.name, runAs: options.runAs?.name };
      const how = { state, reason: failure?.reason, vertices: progress.total };
      log.info({ run: id, set: name, kind, ...who, ...how }, "a run ended");
      countRun(run);
      runEnded.ring();
    };
    for (const run of await store.recover()) onEnded(run);
    const handlers = graphHandlers({ store, cluster, clock });
    runtime.serve(GraphServiceDefinition, handlers, requestSchemas, { essential: ["cancelRun"] });

    const runner = new Runner(runtime, store, cluster, onEnded);
    store.lead("runs", (term) => runner.run(term));
    store.lead("history", ({ signal }) => sweep({ clock, store, runEnded }, settings, signal));
    startRelay(runtime, store.core);
  },
};
