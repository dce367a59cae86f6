import type { Clock } from "@paddock/runtime/time";
import { OpenBatch } from "./batch.ts";
import type { Database, Engine } from "./engines/engine.ts";
import { fencingToken, type Head, HeadRow } from "./head.ts";
import { Members } from "./members.ts";
import type { ChangedKeys, Memory } from "./memory/tables.ts";
import { Mirror } from "./mirror.ts";
import { RecoveryRow } from "./recovery.ts";
import { type ReplayRow, REPLAYS } from "./replay.ts";
import { Statements } from "./statements.ts";

/** Heartbeats without any commit that count as an outage. */
const HEARTBEATS_TO_OUTAGE = 3;

export interface ReplicaOptions {
  readonly engine: Engine;
  readonly memory: Memory;
  readonly clock: Clock;
  readonly format: number;
  readonly heartbeatMs: number;
  /** Called whenever memory has come to hold a newer commit, and nothing else. */
  readonly onCommit: (changed: ChangedKeys) => void;
}

/** One process's copy of a store, kept in step with SQL. It runs one transaction at a time. */
export class Replica {
  readonly members: Members;
  readonly recovery: RecoveryRow;
  readonly #options: ReplicaOptions;
  readonly #statements = new Statements();
  readonly #headRow: HeadRow;
  readonly #mirror: Mirror;
  #head: Head | undefined;

  constructor(options: ReplicaOptions) {
    this.#options = options;
    this.members = new Members(options.memory, options.heartbeatMs, options.engine.exclusive);
    this.recovery = new RecoveryRow(options.memory);
    this.#headRow = new HeadRow(options.engine);
    this.#mirror = new Mirror(options.memory, this.#statements);
  }

  /** The commit that memory holds. */
  get head(): Head {
    if (!this.#head) throw new Error("the store has not been read yet");
    return this.#head;
  }

  /** Brings memory up to the latest commit, without the lock. */
  async refresh(): Promise<void> {
    const { engine } = this.#options;
    if (this.#holds(await this.#headRow.read(engine.db, { lock: false }))) return;
    await engine.snapshot((db) => this.#catchUp(db, { lock: false }));
  }

  /** Locks, catches up, lets `decide` change memory, and commits. A failure undoes the changes. */
  async commit(replayKeys: string[], decide: (batch: OpenBatch) => void): Promise<void> {
    const { engine, memory, onCommit } = this.#options;
    let saved: { head: Head; changed: ChangedKeys } | undefined;
    try {
      saved = await engine.write(async (db) => {
        const head = await this.#catchUp(db, { lock: true });
        const replays = await this.#statements.selectKeys<ReplayRow>(db, REPLAYS.table, replayKeys);
        const batch = this.#begin(head, replays);
        decide(batch);
        return this.#save(db, head, batch);
      });
    } catch (error) {
      // If the commit went through after all, the next catch-up finds it in the journal.
      memory.undo(0);
      throw error;
    }
    if (!saved) return;
    memory.keep();
    this.#head = saved.head;
    onCommit(saved.changed);
  }

  #holds({ epoch, revision }: Head): boolean {
    return this.#head?.epoch === epoch && this.#head.revision === revision;
  }

  async #catchUp(db: Database, locking: { lock: boolean }): Promise<Head> {
    const head = await this.#headRow.read(db, locking);
    if (head.format > this.#options.format) {
      throw new Error("a newer Paddock has upgraded it; upgrade this replica too");
    }
    if (!this.#holds(head)) {
      const changed = await this.#mirror.catchUp(db, this.#head, head);
      this.#head = head;
      this.#options.onCommit(changed);
    }
    return head;
  }

  #begin(head: Head, replays: readonly ReplayRow[]): OpenBatch {
    const { memory, clock, heartbeatMs } = this.#options;
    const { members, recovery } = this;
    const deserted = members.beat(head.nowMs, fencingToken(head.epoch, head.revision));
    const silent = head.nowMs - head.committedAtMs > HEARTBEATS_TO_OUTAGE * heartbeatMs;
    const afterOutage = deserted || silent;
    const nowMs = clock.now();
    if (afterOutage) recovery.resume(nowMs);
    return new OpenBatch({ head, nowMs, afterOutage, memory, members, recovery, replays });
  }

  async #save(
    db: Database,
    head: Head,
    batch: OpenBatch,
  ): Promise<{ head: Head; changed: ChangedKeys } | undefined> {
    const changed = this.#options.memory.changedKeys();
    const appended = batch.appended();
    if (changed.size === 0 && appended.size === 0) return undefined;
    const next = { ...head, revision: head.revision + 1, sequence: batch.sequence };
    await this.#mirror.save(db, changed, next.revision, batch.nowMs);
    for (const [log, entries] of appended) await this.#statements.insert(db, log, entries);
    await this.#headRow.advance(db, next.revision, next.sequence);
    await this.#options.engine.announce(db);
    return { head: next, changed };
  }
}
