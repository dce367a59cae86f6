import { mergePatch, sameJson } from "@paddock/kube/json";
import { HRQ, LIMITED_LABEL } from "../domain/hierarchy/names.ts";
import { sameQuantities } from "../domain/hierarchy/quota-checks.ts";
import { quotaStatus } from "../domain/hierarchy/quota-status.ts";
import { isTerminating } from "../domain/hierarchy/rules.ts";
import type { Ledger } from "../domain/ledger.ts";
import { splitKey } from "../hierarchy/view.ts";
import type { FreeParents } from "./free-parents.ts";
import { Reconciler, type Workshop } from "./reconciler.ts";
import type { Singletons } from "./singletons.ts";

/** Usage changes with every pod, and these writes would compete with the pods' own. */
const GATHER_MS = 200;

/** Reports each quota's usage, and its limits once they are in force in its whole subtree. */
export function reconcileQuotaStatus(
  shop: Workshop,
  singletons: Singletons,
  freeParents: FreeParents,
): Promise<void> {
  const { cluster, view, store, signal } = shop;
  const isCovered = (ledger: Ledger, name: string): boolean => {
    const namespace = view.forest.namespace(name);
    if (!namespace || isTerminating(namespace)) return true;
    const labelled = namespace.metadata.labels?.[LIMITED_LABEL] !== undefined;
    return labelled && !freeParents.mayList(name) && singletons.isSettled(ledger, name);
  };
  const look = (ledger: Ledger, key: string) => {
    const [row, stored] = [ledger.quotas.get(key), view.quotas.get(key)];
    if (!ledger.synced || !row || row.counting || !stored) return undefined;
    const inForce =
      sameQuantities(stored.status?.hard, row.hard) ||
      ledger.subtree(row.namespace).every((name) => isCovered(ledger, name));
    return { stored, status: inForce ? quotaStatus(row.hard, ledger.usedOf(row)) : undefined };
  };
  const reconciler: Reconciler = new Reconciler(shop, {
    what: "a quota's status",
    concurrency: 4,
    async work(key) {
      const found = await store.read((ledger) => look(ledger, key));
      if (!found) return undefined;
      const { stored, status } = found;
      if (!status) return { requeueAfterMs: GATHER_MS };
      if (sameJson(stored.status, status)) return undefined;
      const patch = {
        metadata: { resourceVersion: stored.metadata.resourceVersion },
        status: mergePatch({ ...stored.status }, { ...status }),
      };
      await reconciler.write(key, (options) =>
        cluster.patch({ ...HRQ, ...splitKey(key) }, patch, options),
      );
      return undefined;
    },
  });
  view.during(signal, "quota", (key) => reconciler.seen(key, GATHER_MS));
  signal.addEventListener(
    "abort",
    store.onUsageChange((key) => reconciler.add(key, GATHER_MS)),
  );
  for (const key of view.quotas.keys()) reconciler.add(key);
  return reconciler.run();
}
