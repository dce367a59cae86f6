// A toy service: notes in memory, and a log of edits on disk.
import { cleanUp, ManualClock, tcpProxy, tempDir, testDatabase } from "@paddock/testing";
import { pino } from "pino";
import { type Location, openStore, type Schema, type Batch } from "../src/index.ts";
import { Memory } from "../src/memory/index.ts";
import type { Store, StoreOptions } from "../src/store.ts";

export const ENGINES = ["libsql", "PostgreSQL"] as const;
export type EngineName = (typeof ENGINES)[number];

/** Long enough that no heartbeat comes during a test. */
const NEVER_MS = 3_600_000;

export interface Note {
  readonly id: string;
  readonly text: unknown;
}

export const ANN_PUTS = { caller: { name: "ann", groups: [] }, method: "Put" };

export const EDITS = { table: "edits", columns: ["number", "time", "note"] } as const;

export const notebookSchema: Schema = {
  name: "notebook",
  dumped: { notes: ["key"], edits: ["number"] },
  migrations: [
    async ({ createTable, createDocumentTables }) => {
      await createDocumentTables(["notes"]);
      await createTable("edits", {
        columns: { number: "number", time: "number", note: "optional text" },
        key: ["number"],
      });
    },
  ],
};

export function withMigration(...later: Schema["migrations"]): Schema {
  return { ...notebookSchema, migrations: [...notebookSchema.migrations, ...later] };
}

/** A migration that rewrites each note from what it has read. */
export function shout(afterReading?: () => Promise<void>): Schema["migrations"][number] {
  return async ({ db }) => {
    const rows = await db.selectFrom("notes").selectAll().execute();
    await afterReading?.();
    for (const row of rows) {
      const note = JSON.parse(String(row.document)) as Note;
      const document = JSON.stringify({ ...note, text: String(note.text).toUpperCase() });
      await db.updateTable("notes").set({ document }).where("key", "=", note.id).execute();
    }
  };
}

export async function newLocation(engine: EngineName): Promise<Location> {
  const databaseUrl = engine === "PostgreSQL" ? await testDatabase() : undefined;
  return { service: "notebook", dataDir: tempDir(), databaseUrl };
}

/** The same PostgreSQL, by a way that can be cut. */
export async function throughProxy(location: Location) {
  const url = new URL(location.databaseUrl ?? "");
  const proxy = await tcpProxy(Number(url.port));
  url.port = String(proxy.port);
  return { ...proxy, location: { ...location, databaseUrl: url.href } };
}

interface NotebookOptions extends Partial<Omit<StoreOptions, "memory" | "log">> {
  readonly schema?: Schema;
  readonly open?: (
    location: Location,
    schemas: readonly Schema[],
    options: StoreOptions,
  ) => Promise<Store>;
}

export async function openNotebook(
  location: Location,
  { schema = notebookSchema, open = openStore, ...options }: NotebookOptions = {},
) {
  const memory = new Memory();
  const notes = memory.table<Note>("notes", ({ id }) => id);
  const logs: string[] = [];
  const log = pino({}, { write: (line) => void logs.push(line) });
  const defaults = { clock: new ManualClock(), heartbeatMs: NEVER_MS };
  const store = await open(location, [schema], { memory, log, ...defaults, ...options });
  cleanUp(() => store.close());

  /** The decision that sets a note, and gives the edit's number. */
  const set = (id: string, text: unknown) => (tx: Batch) => {
    const number = tx.nextSequence();
    notes.put({ id, text });
    tx.append(EDITS, { number, time: tx.nowMs, note: id });
    return number;
  };
  return {
    store,
    notes,
    logs,
    set,
    put: (id: string, text: unknown) => store.write(set(id, text)),
    texts: () =>
      store.read(() => Object.fromEntries([...notes.values()].map(({ id, text }) => [id, text]))),
    async edits(): Promise<unknown[]> {
      const rows = await store.query((db) =>
        db.selectFrom("edits").select("number").orderBy("number").execute(),
      );
      return rows.map(({ number }) => number);
    },
  };
}

/** Gives the terms in which the store's loop has run, the latest last. */
export function lead(store: Store): { term: number; signal: AbortSignal }[] {
  const terms: { term: number; signal: AbortSignal }[] = [];
  const stop = new AbortController();
  const running = store.whileLeading(stop.signal, async (term) => {
    terms.push(term);
    await new Promise((resolve) => term.signal.addEventListener("abort", resolve));
  });
  cleanUp(() => {
    stop.abort();
    return running;
  });
  return terms;
}
