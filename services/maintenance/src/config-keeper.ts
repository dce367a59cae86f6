import type { Runtime } from "@paddock/runtime";
import { followConfig, loadConfig } from "./config/index.ts";
import type { MaintenanceConfig } from "./domain/config.ts";

/** Holds the config file's last good content, if there is a file. */
export class ConfigKeeper {
  current: MaintenanceConfig | undefined;
  /** Why the file, as it now is, was refused. */
  error: string | undefined;
  #file: { readonly path: string; readonly initial: Uint8Array } | undefined;

  static async load({ log }: Runtime, path: string | undefined): Promise<ConfigKeeper> {
    const keeper = new ConfigKeeper();
    if (path === undefined) return keeper;
    const { config, bytes } = await loadConfig(path, log);
    keeper.current = config;
    keeper.#file = { path, initial: bytes };
    return keeper;
  }

  follow(runtime: Runtime, changed: () => void): void {
    const file = this.#file;
    if (!file) return;
    const { clock, log } = runtime;
    const apply = (config: MaintenanceConfig): Promise<void> => {
      this.current = config;
      this.error = undefined;
      changed();
      return Promise.resolve();
    };
    const refused = (message: string): void => void (this.error = message);
    runtime.run("config", (signal) =>
      followConfig({ clock, log, signal, apply, refused, ...file }),
    );
  }
}
