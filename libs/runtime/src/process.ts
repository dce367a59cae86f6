import type { OpenAuthority } from "./access/authority.ts";
import { checkAccessSettings } from "./access/policy.ts";
import { UsageError } from "./errors.ts";
import { type Addresses, Host } from "./host.ts";
import { createLog, type LogDestination } from "./log.ts";
import type { Service } from "./service.ts";
import {
  type Environment,
  type FlagValues,
  type ProcessSettings,
  processSettings,
  readSettings,
  type Settings,
} from "./settings.ts";
import { type Clock, systemClock } from "./time.ts";

export interface StartOptions {
  readonly flags: FlagValues;
  /** For `PADDOCK_*` and `OTEL_*`. The process's own by default. */
  readonly env?: Environment;
  readonly clock?: Clock;
  /** `openAuthority` from @paddock/access. Only a process whose callers are all `local` can do without. */
  readonly openAuthority?: OpenAuthority;
  /** Standard error by default. */
  readonly logDestination?: LogDestination;
}

export interface RunningProcess {
  readonly addresses: Addresses;
  /** Stops gracefully, then by force. It never rejects, and may be called again. */
  stop(): Promise<void>;
}

/** Starts the services in order. If one fails, all that had started is stopped. */
export async function startServices(
  services: readonly Service[],
  { flags, env = process.env, clock = systemClock, logDestination, openAuthority }: StartOptions,
): Promise<RunningProcess> {
  const names = services.map(({ name }) => name);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new UsageError(`${repeated} is named twice: a process runs it once`);

  // Read together first, so that one error reports every service's problems.
  const everySetting = services.reduce<Settings<ProcessSettings>>(
    (merged, service) => ({ ...service.settings, ...merged }),
    processSettings,
  );
  readSettings(everySetting, flags, env);
  const settings = readSettings(processSettings, flags, env);
  checkAccessSettings(settings, names);
  const log = createLog(settings, logDestination);

  // The SDK is slow to load, and most importers of this library start no process.
  const { ProcessTelemetry } = await import("./telemetry/process.ts");
  const host = new Host(settings, clock, log, new ProcessTelemetry(names, env, log));
  try {
    await host.openGuard(openAuthority, { flags, env });
    await host.openAdmin();
    for (const service of services) {
      const own = readSettings(service.settings, flags, env);
      await service.start(await host.runtimeFor(service.name, names), own);
    }
    const addresses = await host.open();
    log.info({ services: names.join(","), listen: settings.listen, ...addresses }, "serving");

    const stop = async (): Promise<void> => {
      log.info("shutting down");
      await host.close();
    };
    let stopped: Promise<void> | undefined;
    return { addresses, stop: () => (stopped ??= stop()) };
  } catch (error) {
    await host.close();
    throw error;
  }
}
