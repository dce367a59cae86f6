import { ApiError } from "@paddock/runtime/errors";
import { Refusal } from "@paddock/runtime/refusal";
import type { Cell, Row } from "./engines/engine.ts";
import type { Head } from "./head.ts";
import type { Members } from "./members.ts";
import type { Memory } from "./memory/tables.ts";
import type { Recovery, RecoveryRow } from "./recovery.ts";
import { type Replay, type ReplayRow, REPLAYS } from "./replay.ts";
import type { Log } from "./statements.ts";

/** The commit that a decision joins: what it may use, beside the tables in memory. */
export interface Batch {
  /** Read after the lock was taken, since waiting for it can outlast a deadline. */
  readonly nowMs: number;
  readonly epoch: number;
  /** The number of the latest event. */
  readonly sequence: number;
  /** Nobody could write for a while before this batch, so clients could not either. */
  readonly afterOutage: boolean;
  /** Set from a restore until {@link finishRecovery}, on every replica and across restarts. */
  readonly recovery: Recovery | undefined;
  finishRecovery(): void;
  /** Whether a process still serves this store. */
  isAlive(member: string): boolean;
  nextSequence(): number;
  append<Column extends string>(log: Log<Column>, entry: Record<Column, Cell>): void;
}

export interface WriteOptions {
  /** The decision's result is kept as JSON, and returned in its place on a retry. */
  readonly replay?: Replay | undefined;
  /** Decide, and then undo. */
  readonly dryRun?: boolean;
  /** Fail unless this process still leads in this term. */
  readonly term?: number;
}

/** The decisions that share one commit. Each is kept whole or undone whole. */
export class OpenBatch implements Batch {
  readonly nowMs: number;
  readonly epoch: number;
  readonly afterOutage: boolean;
  sequence: number;
  readonly #memory: Memory;
  readonly #members: Members;
  readonly #recovery: RecoveryRow;
  readonly #replays: Map<string, ReplayRow>;
  readonly #appended: [Log, Row][] = [];

  constructor(parts: {
    head: Head;
    nowMs: number;
    afterOutage: boolean;
    memory: Memory;
    members: Members;
    recovery: RecoveryRow;
    replays: readonly ReplayRow[];
  }) {
    this.nowMs = parts.nowMs;
    this.epoch = parts.head.epoch;
    this.sequence = parts.head.sequence;
    this.afterOutage = parts.afterOutage;
    this.#memory = parts.memory;
    this.#members = parts.members;
    this.#recovery = parts.recovery;
    this.#replays = new Map(parts.replays.map((row) => [row.key, row]));
  }

  get recovery(): Recovery | undefined {
    return this.#recovery.pending;
  }

  finishRecovery(): void {
    this.#recovery.finish();
  }

  isAlive(member: string): boolean {
    return this.#members.has(member);
  }

  nextSequence(): number {
    return ++this.sequence;
  }

  append<Column extends string>(log: Log<Column>, entry: Record<Column, Cell>): void {
    this.#appended.push([log, entry]);
  }

  appended(): Map<Log, Row[]> {
    const logs = new Map<Log, Row[]>();
    for (const [log, entry] of this.#appended) {
      const entries = logs.get(log);
      if (entries) entries.push(entry);
      else logs.set(log, [entry]);
    }
    return logs;
  }

  /** Runs one decision. If it throws or refuses, it leaves nothing behind. */
  decide<T>(decision: (batch: Batch) => T, { replay, dryRun, term }: WriteOptions): T {
    if (term !== undefined && term !== this.#members.term) {
      throw new ApiError("UNAVAILABLE", "LEADERSHIP_LOST", "this replica no longer leads");
    }
    const earlier = replay && this.#replays.get(replay.key);
    if (earlier) return replayed(earlier, replay) as T;

    const mark = this.#memory.mark();
    const appended = this.#appended.length;
    const { sequence } = this;
    let keep = false;
    try {
      const result = decision(this);
      if (dryRun || result instanceof Refusal) return result;
      if (replay) this.#remember(replay, result);
      keep = true;
      return result;
    } finally {
      if (!keep) {
        this.#memory.undo(mark);
        this.#appended.length = appended;
        this.sequence = sequence;
      }
    }
  }

  #remember({ key, fingerprint }: Replay, result: unknown): void {
    const row = { key, time: this.nowMs, fingerprint, result: JSON.stringify(result ?? null) };
    this.#replays.set(key, row);
    this.append(REPLAYS, row);
  }
}

export function requestIdReused(): ApiError {
  return new ApiError(
    "INVALID_ARGUMENT",
    "REQUEST_ID_REUSED",
    "request_id: was already used for a different request; give each request its own",
    { field: "request_id" },
  );
}

function replayed(earlier: ReplayRow, replay: Replay): unknown {
  if (earlier.fingerprint !== replay.fingerprint) throw requestIdReused();
  return (JSON.parse(earlier.result) as unknown) ?? undefined;
}
