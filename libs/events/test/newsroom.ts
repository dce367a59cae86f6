// A toy service that does nothing but record events.
import { type FlagValues, type Runtime, startServices } from "@paddock/runtime";
import { type Location, startStore, type Store } from "@paddock/store";
import { Memory } from "@paddock/store/memory";
import { cleanUp, freePortBase, tempDir, testDatabase } from "@paddock/testing";
import {
  type NewEvent,
  outboxRetention,
  outboxSchema,
  recordEvent,
  startRelay,
} from "../src/index.ts";

export const ENGINES = ["libsql", "PostgreSQL"] as const;
export const TYPE = "paddock.news.v1.story.filed";

export async function newLocation(engine: (typeof ENGINES)[number] = "libsql"): Promise<Location> {
  const databaseUrl = engine === "PostgreSQL" ? await testDatabase() : undefined;
  return { service: "news", dataDir: tempDir(), databaseUrl };
}

export async function startNewsroom({ dataDir, databaseUrl }: Location, flags: FlagValues = {}) {
  const logs: string[] = [];
  let started: { runtime: Runtime; store: Store } | undefined;
  const start = async (runtime: Runtime): Promise<void> => {
    const retention = [outboxRetention(runtime.settings)];
    const store = await startStore(runtime, {
      memory: new Memory(),
      schemas: [outboxSchema],
      retention,
    });
    startRelay(runtime, store);
    started = { runtime, store };
  };
  const running = await startServices([{ name: "news", settings: {}, start }], {
    env: {},
    flags: {
      portBase: String(await freePortBase()),
      ...(databaseUrl ? { databaseUrl } : { dataDir }),
      ...flags,
    },
    logDestination: { write: (line) => logs.push(line) },
  });
  cleanUp(() => running.stop());
  if (!started) throw new Error("the service did not start");
  const { runtime, store } = started;

  const record = (event: Partial<NewEvent> = {}): Promise<void> =>
    store.write((tx) => {
      const body = { number: tx.sequence + 1 };
      recordEvent(tx, { type: TYPE, subject: "story", body, trace: {}, ...event });
    });
  return {
    runtime,
    store,
    record,
    recordMany: (count: number) => Promise.all(range(1, count).map(() => record())),
    /** Does what retention does. */
    trimUpTo: (sequence: number) =>
      store.query((db) => db.deleteFrom("events").where("sequence", "<=", sequence).execute()),
    logs: () => logs.join(""),
    metrics: async () => (await fetch(`${running.addresses.admin}/metrics`)).text(),
    stop: () => running.stop(),
  };
}

export function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, at) => first + at);
}
