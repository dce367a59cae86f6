// The runs that have ended, on disk.
import { setImmediate } from "node:timers/promises";
import type { Batch, Database, Log, Store } from "@paddock/store";
import type { Run } from "../domain/run.ts";
import { dropDetails } from "./details.ts";
import { changeDeletions } from "./vertices.ts";

const ENDED_RUNS: Log<"run" | "id" | "name" | "ended_at" | "document"> = {
  table: "ended_runs",
  columns: ["run", "id", "name", "ended_at", "document"],
};

const RUNS_PER_TRIM = 100;
const RUNS_PER_SEARCH = 500;

const parse = ({ document }: { document: unknown }): Run => JSON.parse(String(document)) as Run;

export function archive(batch: Batch, run: Run): void {
  const { number, id, name } = run;
  batch.append(ENDED_RUNS, {
    run: number,
    id,
    name,
    ended_at: batch.nowMs,
    document: JSON.stringify(run),
  });
}

export async function findEnded(db: Database, id: string): Promise<Run | undefined> {
  const rows = await db
    .selectFrom(ENDED_RUNS.table)
    .select("document")
    .where("id", "=", id)
    .execute();
  return rows.map(parse)[0];
}

/** Newest first: `limit` of those that are wanted, or a few more. An empty name matches all. */
export async function endedRuns(
  store: Store,
  { name, before, limit }: { name: string; before: number; limit: number },
  wanted: (run: Run) => boolean,
): Promise<Run[]> {
  const found: Run[] = [];
  for (let below = before, size = limit; ; size = RUNS_PER_SEARCH) {
    const rows = await store.query((db) => {
      let runs = db.selectFrom(ENDED_RUNS.table).select("document").where("run", "<", below);
      if (name !== "") runs = runs.where("name", "=", name);
      return runs.orderBy("run", "desc").limit(size).execute();
    });
    const runs = rows.map(parse);
    found.push(...runs.filter(wanted));
    if (found.length >= limit || runs.length < size) return found;
    below = runs.at(-1)?.number ?? 0;
    await setImmediate();
  }
}

export interface Trimming {
  readonly beforeMs: number;
  /** Runs beyond this many go too, if they ended before `surplusBeforeMs`. */
  readonly keepLast: number;
  readonly surplusBeforeMs: number;
}

/** Drops some of the old runs. Returns whether there may be more. */
export async function trimHistory(
  store: Store,
  { beforeMs, keepLast, surplusBeforeMs }: Trimming,
): Promise<boolean> {
  const old = await store.query(async (db) => {
    const history = db.selectFrom(ENDED_RUNS.table);
    const lastKept = await history
      .select("ended_at")
      .orderBy("ended_at", "desc")
      .limit(1)
      .offset(keepLast - 1)
      .executeTakeFirst();
    const cutMs = Math.max(beforeMs, Math.min(surplusBeforeMs, Number(lastKept?.ended_at ?? 0)));
    return history.select("document").where("ended_at", "<", cutMs).limit(RUNS_PER_TRIM).execute();
  });
  for (const run of old.map(parse)) {
    for (const deletion of changeDeletions(run)) {
      await store.query(deletion);
      // libsql never yields by itself.
      await setImmediate();
    }
    await store.query((db) => dropDetails(db, run));
    // Last, so that a crash leaves no vertices without a run.
    await store.query((db) =>
      db.deleteFrom(ENDED_RUNS.table).where("run", "=", run.number).execute(),
    );
  }
  return old.length > 0;
}
