import { setImmediate } from "node:timers/promises";
import type { Runtime } from "@paddock/runtime";
import { sleep } from "@paddock/runtime/time";
import type { Location } from "./engines/engine.ts";
import { openEngine } from "./engines/open.ts";
import { formatOf, prepareHead } from "./head.ts";
import { commitMetrics, observeStore } from "./metrics.ts";
import { ownSchema } from "./own-schema.ts";
import { OWN_RETENTION, type Retention, trimOldest } from "./retention.ts";
import { migrate, type Schema } from "./schema.ts";
import { Store, type StoreOptions } from "./store.ts";

const TRIM_EVERY_MS = 10_000;

/** Opens, creates or upgrades a store, and loads it into memory. */
export function openStore(
  location: Location,
  serviceSchemas: readonly Schema[],
  options: StoreOptions,
): Promise<Store> {
  const schemas = [ownSchema, ...serviceSchemas];
  const format = formatOf(schemas);
  return openEngine(location, "writer", async (engine) => {
    await engine.write(async (db) => {
      await migrate(engine, db, schemas);
      await prepareHead(db, format, options.clock.now());
    });
    const store = new Store(engine, format, options);
    await store.start();
    return store;
  });
}

export interface ServiceStoreOptions extends Pick<StoreOptions, "memory" | "beforeBatch"> {
  readonly schemas: readonly Schema[];
  readonly retention: readonly Retention[];
}

/** Opens a service's store where its flags say, and ties readiness, trimming and closing to it. */
export async function startStore(runtime: Runtime, options: ServiceStoreOptions): Promise<Store> {
  const { service, settings, clock, log, meter } = runtime;
  const location = { service, dataDir: settings.dataDir, databaseUrl: settings.databaseUrl };
  const given = {
    clock,
    log,
    heartbeatMs: settings.heartbeat,
    commits: commitMetrics(meter, service),
  };
  const store = await openStore(location, options.schemas, { ...options, ...given });
  observeStore(meter, service, store);
  runtime.onStop(() => store.close());
  runtime.readyWhen(() => store.problem);
  runtime.run("retention", (stop) =>
    store.whileLeading(stop, async ({ signal }) => {
      while (!signal.aborted) {
        for (const rule of [...OWN_RETENTION, ...options.retention]) {
          while (
            !signal.aborted &&
            (await store.query((db) => trimOldest(db, rule, clock.now())))
          ) {
            // libsql never yields by itself.
            await setImmediate();
          }
        }
        await sleep(clock, TRIM_EVERY_MS, signal);
      }
    }),
  );
  return store;
}
