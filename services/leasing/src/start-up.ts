import type { ConfigFile } from "@paddock/documents";
import type { Runtime } from "@paddock/runtime";
import { syncConfig } from "./domain/config-sync.ts";
import type { FleetConfig } from "./domain/config.ts";
import { startUp } from "./domain/migration.ts";
import { recoveryBlocker } from "./domain/recovery.ts";
import type { LeasingStore } from "./store/leasing-store.ts";

type Log = Runtime["log"];

/** Enters or leaves standby, and says why if nothing can be granted. */
export async function enterService(
  log: Log,
  store: LeasingStore,
  wantsStandby: boolean,
): Promise<void> {
  await store.maintain((tx) => startUp(tx, wantsStandby));
  if (await store.read(({ onStandby }) => onStandby)) {
    log.warn("on standby: nothing is created or granted until `paddock lease import` has run");
  } else if (wantsStandby) {
    log.info("--leasing-standby no longer applies, since an import has run");
  }
  const recovery = await store.read((fleet) => fleet.recovery);
  if (recovery) log.warn(`${recoveryBlocker(recovery).message}: nothing is granted until then`);
}

/** Brings the fleet in step with the config file, if there is one, and keeps it so. */
export async function followConfig(
  log: Log,
  store: LeasingStore,
  file: ConfigFile<FleetConfig>,
): Promise<void> {
  if (file.current) await applyConfig(log, store, file.current);
  file.follow((config) => applyConfig(log, store, config));
}

async function applyConfig(log: Log, store: LeasingStore, config: FleetConfig): Promise<void> {
  // On standby it is the import that applies it.
  const report = await store.maintain((tx) =>
    tx.fleet.onStandby ? undefined : syncConfig(tx, config),
  );
  const { added = 0, removed = 0, skipped = [] } = report ?? {};
  if (added + removed > 0) {
    const level = removed > 0 ? "warn" : "info";
    log[level](`the config added ${added} named resource(s) and removed ${removed}`);
  }
  for (const name of skipped) {
    log.warn(`the config's "${name}" is ignored, since a node or the API has that name`);
  }
}
