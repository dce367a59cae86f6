import type { Clock, Runtime } from "@paddock/runtime";
import { startInProcess } from "@paddock/testing/services";
import { reportMetrics } from "../metrics.ts";
import { type QuotaSettings, quotaSettings } from "../settings.ts";
import { QuotaStore } from "../store/quota-store.ts";

/** The service's store with no cluster and no loops, until the test ends. */
export async function openLedger(clock: Clock, flags: Record<string, string | undefined> = {}) {
  let opened: { store: QuotaStore; runtime: Runtime } | undefined;
  const start = async (runtime: Runtime, settings: QuotaSettings): Promise<void> => {
    opened = { store: await QuotaStore.open(runtime, settings), runtime };
  };
  const { stop } = await startInProcess([{ name: "quota", settings: quotaSettings, start }], {
    clock,
    flags: { kubeconfig: "unused", ...flags },
  });
  if (!opened) throw new Error("the store was not opened");
  const { store, runtime } = opened;
  return { store, counters: reportMetrics(runtime.meter, store.ledger), stop };
}
