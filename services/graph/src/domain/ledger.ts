import type { Cause } from "@paddock/runtime/cause";
import type { Memory, Table } from "@paddock/store/memory";
import { Inventory } from "./inventory.ts";
import { LIMITS, SHARE } from "./limits.ts";
import type { Order } from "./plan.ts";
import type { Blocker, Run, Vertex } from "./run.ts";

/** All that is held in memory: the inventories, and the runs that have not ended. */
export class Ledger {
  readonly inventory: Inventory;
  readonly runs: Table<Run>;
  /** Kept until a run changes, since a list asks what blocks each of a thousand. */
  #standing: { oldestByName: Map<string, Run>; due: Set<string> } | undefined;

  constructor(memory: Memory) {
    this.inventory = new Inventory(memory);
    this.runs = memory.table<Run>(
      "runs",
      ({ id }) => id,
      () => (this.#standing = undefined),
    );
  }

  /** Oldest first. */
  queue(): Run[] {
    return [...this.runs.values()].toSorted((a, b) => a.number - b.number);
  }

  /** The runs that should be under way: each is the oldest of its name, and memory has room. */
  due(): Run[] {
    const names = new Set<string>();
    const heads = this.queue().filter(({ name }) => {
      const first = name === "" || !names.has(name);
      names.add(name);
      return first;
    });
    const due = heads.filter(({ state }) => state === "RUNNING");
    let bytes = due.reduce((sum, { inputBytes }) => sum + inputBytes, 0);
    for (const run of heads.filter(({ state }) => state === "QUEUED")) {
      if (exceedsShare(run, due)) continue;
      bytes += run.inputBytes;
      // Nothing overtakes a large run, or it might never start.
      if (due.length >= LIMITS.runningRuns || (due.length > 0 && bytes > LIMITS.runningBytes))
        break;
      due.push(run);
    }
    return due;
  }

  blocker({ id, name, state, number }: Run): Blocker | undefined {
    if (state !== "QUEUED") return undefined;
    const { oldestByName, due } = (this.#standing ??= {
      oldestByName: new Map(
        this.queue()
          .toReversed()
          .map((run) => [run.name, run]),
      ),
      due: new Set(this.due().map((run) => run.id)),
    });
    const earlier = oldestByName.get(name);
    if (earlier && earlier.number < number && name !== "") {
      const message = `waits for run ${earlier.id}, which has the same name, to end or be cancelled`;
      return { reason: "EARLIER_RUN", message, ref: `run/${earlier.id}` };
    }
    if (due.has(id)) return undefined;
    return { reason: "RUNNER_BUSY", message: "waits for other runs to end" };
  }
}

/** A caller's first run is within its share, however large. */
function exceedsShare({ rationed, caller, inputBytes }: Run, due: readonly Run[]): boolean {
  if (!rationed) return false;
  const own = due.filter((run) => run.caller.name === caller.name);
  const bytes = own.reduce((sum, run) => sum + run.inputBytes, inputBytes);
  return own.length >= SHARE.runningRuns || (own.length > 0 && bytes > SHARE.runningBytes);
}

export type RunVerb = "queued" | "started" | "resumed" | "succeeded" | "failed" | "cancelled";

/** A vertex as it now is. `news` is false for a change too small for an event. */
export interface VertexChange {
  readonly vertex: Vertex;
  readonly news: boolean;
  /** The object before and after its write, as JSON with Secrets masked. */
  readonly sides?: string | undefined;
}

/** One decision's view of the world, and all that it may do beyond changing the ledger. */
export interface Transaction {
  readonly ledger: Ledger;
  readonly nowMs: number;

  /** Greater than any number given before the last event. */
  nextNumber(): number;
  emit(verb: RunVerb, run: Run, cause?: Cause): void;
  /** `serial` counts the run's changes, from 1. */
  record(run: Run, serial: number, change: VertexChange): void;
  recordOrder(run: Run, order: Order): void;
  archive(run: Run): void;
}
