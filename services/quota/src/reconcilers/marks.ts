import { markChanges } from "../domain/hierarchy/marks.ts";
import { NAMESPACE } from "../domain/hierarchy/names.ts";
import { isTerminating } from "../domain/hierarchy/rules.ts";
import { isLimited } from "../hierarchy/limited.ts";
import { Reconciler, type Workshop } from "./reconciler.ts";

/** Keeps each namespace's labels and annotations, among them the one that the webhooks select. */
export function reconcileMarks(shop: Workshop): Promise<void> {
  const { cluster, view, store, signal } = shop;
  const { forest } = view;
  const reconciler: Reconciler = new Reconciler(shop, {
    what: "a namespace's labels",
    concurrency: 12,
    async work(name) {
      const limited = await store.read((ledger) => isLimited(view, ledger, name));
      const namespace = forest.namespace(name);
      if (!namespace || isTerminating(namespace)) return;
      const changes = markChanges(forest, name, limited);
      if (!changes) return;
      const metadata = { resourceVersion: namespace.metadata.resourceVersion, ...changes };
      await reconciler.write(name, (options) =>
        cluster.patch({ ...NAMESPACE, name }, { metadata }, options),
      );
    },
  });
  view.during(signal, "affected", (name) => reconciler.add(name));
  view.during(signal, "namespace", (name) => reconciler.seen(name));
  signal.addEventListener(
    "abort",
    store.onLimitsChange((name) => reconciler.add(name)),
  );
  for (const name of forest.names()) reconciler.add(name);
  return reconciler.run();
}
