import { followConfig, loadConfig } from "@paddock/documents";
import type { Runtime } from "@paddock/runtime";
import { parseConfig } from "./config/index.ts";
import { syncConfig } from "./domain/config-sync.ts";
import type { FleetConfig } from "./domain/config.ts";
import { startUp } from "./domain/migration.ts";
import { recoveryBlocker } from "./domain/recovery.ts";
import type { LeasingStore } from "./store/leasing-store.ts";

interface ConfigFile {
  readonly path: string;
  readonly bytes: Uint8Array;
}

/** Keeps the fleet in step with the config file, if there is one. */
export class ConfigKeeper {
  /** The last good config. */
  current: FleetConfig | undefined;
  /** Why the file, as it now is, was refused. */
  error: string | undefined;
  readonly #runtime: Runtime;
  readonly #file: ConfigFile | undefined;

  private constructor(runtime: Runtime, file?: ConfigFile, config?: FleetConfig) {
    this.#runtime = runtime;
    this.#file = file;
    this.current = config;
  }

  static async load(runtime: Runtime, path: string | undefined): Promise<ConfigKeeper> {
    if (path === undefined) return new ConfigKeeper(runtime);
    const { config, bytes } = await loadConfig(path, parseConfig, runtime.log);
    return new ConfigKeeper(runtime, { path, bytes }, config);
  }

  /** Enters or leaves standby, applies the config, and follows the file from then on. */
  async start(store: LeasingStore, wantsStandby: boolean): Promise<void> {
    const { clock, log } = this.#runtime;
    await store.maintain((tx) => startUp(tx, wantsStandby));
    if (await store.read(({ onStandby }) => onStandby)) {
      log.warn("on standby: nothing is created or granted until `paddock lease import` has run");
    } else if (wantsStandby) {
      log.info("--leasing-standby no longer applies, since an import has run");
    }
    const recovery = await store.read((fleet) => fleet.recovery);
    if (recovery) log.warn(`${recoveryBlocker(recovery).message}: nothing is granted until then`);
    if (!this.#file || !this.current) return;
    await this.#apply(store, this.current);

    const { path, bytes: initial } = this.#file;
    const apply = (config: FleetConfig): Promise<void> => this.#apply(store, config);
    const refused = (message: string): void => void (this.error = message);
    this.#runtime.run("config", (signal) =>
      followConfig({ path, parse: parseConfig, initial, clock, log, signal, apply, refused }),
    );
  }

  async #apply(store: LeasingStore, config: FleetConfig): Promise<void> {
    // Set first: on standby it is the import that applies it.
    this.current = config;
    const report = await store.maintain((tx) =>
      tx.fleet.onStandby ? undefined : syncConfig(tx, config),
    );
    this.error = undefined;
    const { added = 0, removed = 0, skipped = [] } = report ?? {};
    if (added + removed > 0) {
      const level = removed > 0 ? "warn" : "info";
      this.#runtime.log[level](
        `the config added ${added} named resource(s) and removed ${removed}`,
      );
    }
    for (const name of skipped) {
      this.#runtime.log.warn(
        `the config's "${name}" is ignored, since a node or the API has that name`,
      );
    }
  }
}
