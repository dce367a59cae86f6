import { GraphServiceDefinition } from "@paddock/api/graph";
import { startRelay } from "@paddock/events";
import { connect } from "@paddock/kube";
import { type Service, Wakeup } from "@paddock/runtime";
import { LIMITS } from "./domain/limits.ts";
import { reportMetrics } from "./metrics.ts";
import { graphHandlers } from "./rpc/handlers.ts";
import { requestSchemas } from "./rpc/schemas.ts";
import { Runner } from "./runner/runner.ts";
import { type GraphSettings, graphSettings } from "./settings.ts";
import { RunStore } from "./store/run-store.ts";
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
    const store = await RunStore.open(runtime, settings);
    runtime.serve(GraphServiceDefinition, graphHandlers({ store, cluster, clock }), requestSchemas);

    const countRun = reportMetrics(runtime.meter, store.ledger);
    const runEnded = new Wakeup(clock);
    const runner = new Runner(runtime, store, cluster, (run) => {
      const { id, name, kind, state, progress } = run;
      log.info({ run: id, set: name, kind, state, vertices: progress.total }, "a run ended");
      countRun(run);
      runEnded.ring();
    });
    runtime.run("runs", (stop) => store.store.whileLeading(stop, (term) => runner.run(term)));
    runtime.run("history", (stop) =>
      store.store.whileLeading(stop, ({ signal }) =>
        sweep({ clock, store, runEnded }, settings, signal),
      ),
    );
    startRelay(runtime, store.store);
  },
};
