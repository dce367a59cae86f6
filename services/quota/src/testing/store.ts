import { type Clock, type Runtime, startServices } from "@paddock/runtime";
import { cleanUp, freePortBase, tempDir } from "@paddock/testing";
import { reportMetrics } from "../metrics.ts";
import { type QuotaSettings, quotaSettings } from "../settings.ts";
import { QuotaStore } from "../store/quota-store.ts";

/** The service's store with no cluster and no loops, until the test ends. */
export async function openLedger(clock: Clock, flags: Record<string, string | undefined> = {}) {
  let opened: { store: QuotaStore; runtime: Runtime } | undefined;
  const start = async (runtime: Runtime, settings: QuotaSettings): Promise<void> => {
    opened = { store: await QuotaStore.open(runtime, settings), runtime };
  };
  const portBase = `${await freePortBase()}`;
  const running = await startServices([{ name: "quota", settings: quotaSettings, start }], {
    env: {},
    clock,
    flags: { portBase, dataDir: tempDir(), logLevel: "silent", kubeconfig: "unused", ...flags },
  });
  const stop = () => running.stop();
  cleanUp(stop);
  if (!opened) throw new Error("the store was not opened");
  const { store, runtime } = opened;
  return { store, counters: reportMetrics(runtime.meter, store.ledger), stop };
}
