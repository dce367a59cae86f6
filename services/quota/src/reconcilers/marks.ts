import { markChanges } from "../domain/hierarchy/marks.ts";
import { LIMITED_LABEL, NAMESPACE } from "../domain/hierarchy/names.ts";
import { isTerminating } from "../domain/hierarchy/rules.ts";
import type { Ledger } from "../domain/ledger.ts";
import { isLimited } from "../hierarchy/limited.ts";
import { Reconciler, type Workshop } from "./reconciler.ts";

const GATHER_MS = 250;

/** Keeps each namespace's labels and annotations, among them the one that the webhooks select. */
export function reconcileMarks(shop: Workshop): Promise<void> {
  const { cluster, view, store, signal } = shop;
  const { forest } = view;
  const changeFor = (ledger: Ledger, name: string) => {
    const namespace = forest.namespace(name);
    if (!namespace || isTerminating(namespace)) return undefined;
    const changes = markChanges(forest, name, isLimited(view, ledger, name));
    return changes && { resourceVersion: namespace.metadata.resourceVersion, ...changes };
  };
  const failing = new Set<string>();
  const reconciler: Reconciler = new Reconciler(shop, {
    what: "a namespace's labels",
    concurrency: 12,
    async work(name) {
      const metadata = await store.read((ledger) => changeFor(ledger, name));
      const failed = failing.delete(name);
      if (!metadata) return;
      const urgent = metadata.labels?.[LIMITED_LABEL] === "true";
      // Neither a namespace that keeps changing nor a mark that it cannot take may put off its limit.
      const patch = {
        metadata: urgent && failed ? { labels: { [LIMITED_LABEL]: "true" } } : metadata,
      };
      await reconciler
        .write(name, (options) => cluster.patch({ ...NAMESPACE, name }, patch, options), { urgent })
        .catch((error: unknown) => {
          failing.add(name);
          throw error;
        });
    },
  });
  // A new namespace often gets its parent a moment later, and one write then does for both.
  const delayFor = (name: string) =>
    forest.parentOf(name) || view.hasQuotaIn(name) || forest.anchorsIn(name).size > 0
      ? 0
      : GATHER_MS;
  view.during(signal, "affected", (name) => reconciler.add(name, delayFor(name)));
  view.during(signal, "namespace", (name) => reconciler.seen(name, delayFor(name)));
  signal.addEventListener(
    "abort",
    store.onLimitsChange((name) => reconciler.add(name, delayFor(name))),
  );
  for (const name of forest.names()) reconciler.add(name);
  return reconciler.run();
}
