// A run's input, encrypted whole, on disk until the run ends. Part 0 is the work without its steps.
import { setImmediate } from "node:timers/promises";
import type { Batch, Log, Store } from "@paddock/store";
import type { Run } from "../domain/run.ts";
import type { Step, Work } from "../domain/step.ts";
import type { Key } from "./key.ts";

const PART_CHARACTERS = 1024 * 1024;
const PARTS_PER_READ = 4;

const INPUTS: Log<"run" | "part" | "document"> = {
  table: "inputs",
  columns: ["run", "part", "document"],
};

const placeOf = (runId: string, part: number): string => `${runId} ${part}`;

/** It yields between parts, so that a large bundle does not hold up other calls. */
export async function sealInput(key: Key, runId: string, work: Work): Promise<string[]> {
  const parts = [key.seal(JSON.stringify({ ...work, steps: [] }), placeOf(runId, 0))];
  const steps: readonly Step[] = work.kind === "DELETE" ? [] : work.steps;
  let text = "";
  for (const step of steps) {
    text += (text && ",") + JSON.stringify(step);
    if (text.length < PART_CHARACTERS && step !== steps.at(-1)) continue;
    parts.push(key.seal(`[${text}]`, placeOf(runId, parts.length)));
    text = "";
    await setImmediate();
  }
  return parts;
}

export function saveInput(batch: Batch, { number }: Run, parts: readonly string[]): void {
  for (const [part, document] of parts.entries())
    batch.append(INPUTS, { run: number, part, document });
}

/** Undefined if this key does not open it, or if the run has ended and it is gone. */
export async function loadInput(store: Store, key: Key, run: Run): Promise<Work | undefined> {
  const parts: unknown[] = [];
  for (let more = true; more;) {
    const rows = await store.query((db) =>
      db
        .selectFrom(INPUTS.table)
        .select("document")
        .where("run", "=", run.number)
        .where("part", ">=", parts.length)
        .orderBy("part")
        .limit(PARTS_PER_READ)
        .execute(),
    );
    for (const { document } of rows) {
      const text = key.open(String(document), placeOf(run.id, parts.length));
      if (text === undefined) return undefined;
      parts.push(JSON.parse(text));
    }
    more = rows.length === PARTS_PER_READ;
    if (more) await setImmediate();
  }
  const [work, ...steps] = parts as [Work?, ...Step[][]];
  return work ? ({ ...work, steps: steps.flat() } as Work) : undefined;
}

/** Drops the inputs of the runs up to `latest`, except those in `unfinished`. */
export async function dropInputs(
  store: Store,
  latest: number,
  unfinished: number[],
): Promise<void> {
  const stored = await store.query((db) =>
    db.selectFrom(INPUTS.table).select("run").distinct().where("run", "<=", latest).execute(),
  );
  for (const run of stored.map((row) => Number(row.run))) {
    if (unfinished.includes(run)) continue;
    await store.query((db) => db.deleteFrom(INPUTS.table).where("run", "=", run).execute());
    await setImmediate();
  }
}
