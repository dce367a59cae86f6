import { ApiError } from "@paddock/runtime/errors";
import type { Clock } from "@paddock/runtime/time";
import type { Logger } from "pino";
import type { OpenBatch, Batch, WriteOptions } from "./batch.ts";
import type { Database, Engine } from "./engines/engine.ts";
import { describeFailure } from "./engines/failure.ts";
import { Leadership, type Term } from "./leadership.ts";
import { HEARTBEATS_TO_LIVE } from "./members.ts";
import type { ChangedKeys, Memory, Table } from "./memory/tables.ts";
import type { Recovery } from "./recovery.ts";
import { Replica } from "./replica.ts";

const WRITES_PER_BATCH = 1000;

export interface StoreOptions {
  /** Holds the service's tables. The store fills them, and keeps them current. */
  readonly memory: Memory;
  readonly clock: Clock;
  readonly log: Logger;
  /** Runs first in every batch, for what the passing of time has decided. */
  readonly beforeBatch?: (batch: Batch) => void;
  /** Sets how soon replicas notice a death or an outage. Default: a second. */
  readonly heartbeatMs?: number;
  readonly commits?: CommitObserver;
}

export interface CommitObserver {
  committed(tookMs: number): void;
  failed(): void;
}

/** The latest event that memory reflects. */
export interface Position {
  readonly epoch: number;
  readonly sequence: number;
}

interface Operation<Input> {
  readonly replayKey?: string | undefined;
  /** Computes the answer, and returns the function that delivers it. */
  readonly run: (input: Input) => () => void;
  readonly reject: (error: unknown) => void;
}

/**
 * A service's state. Memory may be read inside `read`, `write` and a commit listener; at any other
 * time it can hold a batch that is not yet on disk.
 */
export class Store {
  readonly #engine: Engine;
  readonly #options: StoreOptions;
  readonly #replica: Replica;
  readonly #leadership: Leadership;
  readonly #listeners = new Set<(changed: ChangedKeys) => void>();
  readonly #writes: Operation<OpenBatch>[] = [];
  readonly #reads: Operation<Position>[] = [];
  readonly #heartbeatMs: number;
  #heartbeat: NodeJS.Timeout | undefined;
  #draining: Promise<void> | undefined;
  #problem: string | undefined;
  #closed = false;

  constructor(engine: Engine, format: number, options: StoreOptions) {
    const { memory, clock, heartbeatMs = 1000 } = options;
    const onCommit = (changed: ChangedKeys): void => {
      this.#leadership.observe(this.#replica.members.term);
      for (const listener of this.#listeners) {
        try {
          listener(changed);
        } catch (error) {
          // The commit stands, so its callers must not hear that it failed.
          options.log.error({ err: error }, "a commit listener failed");
        }
      }
    };
    this.#engine = engine;
    this.#options = options;
    this.#heartbeatMs = heartbeatMs;
    this.#replica = new Replica({ engine, memory, clock, format, heartbeatMs, onCommit });
    this.#leadership = new Leadership(
      engine.exclusive ? undefined : HEARTBEATS_TO_LIVE * heartbeatMs,
    );
  }

  /** Loads memory, outside the lock since that can take long, and joins the other replicas. */
  async start(): Promise<void> {
    await this.#replica.refresh();
    await this.#replica.commit([], (batch) => this.#options.beforeBatch?.(batch));
    // The heartbeat also catches up, so a lost announcement costs only time.
    this.#heartbeat = setInterval(() => void this.touch(), this.#heartbeatMs);
    this.#engine.listen(() => void this.read(() => undefined).catch(() => undefined));
  }

  /** This process's name among the replicas. */
  get member(): string {
    return this.#replica.members.self;
  }

  get leads(): boolean {
    return this.#leadership.leads;
  }

  get replicas(): number {
    return this.#replica.members.count;
  }

  /** The latest commit that this process knows of. */
  get position(): Position {
    return this.#replica.head;
  }

  /** Set from a restore until a write calls `finishRecovery`. It is part of memory. */
  get recovery(): Recovery | undefined {
    return this.#replica.recovery.pending;
  }

  /** Why the last write failed, if it did. */
  get problem(): string | undefined {
    return this.#problem;
  }

  /** Runs a decision in the next batch. It resolves once that is on disk. */
  write<T>(decision: (batch: Batch) => T, options: WriteOptions = {}): Promise<T> {
    return this.writeAndRead(decision, (result) => result, options);
  }

  /** A write whose result, fresh or replayed, is joined with memory before anything else runs. */
  writeAndRead<T, Answer>(
    decision: (batch: Batch) => T,
    answer: (result: T) => Answer,
    options: WriteOptions,
  ): Promise<Answer> {
    const compute = (batch: OpenBatch): Answer => answer(batch.decide(decision, options));
    return this.#enqueue(this.#writes, compute, options.replay?.key);
  }

  /** Runs a batch for the sake of `beforeBatch`. A failure shows in {@link problem}. */
  touch(): Promise<void> {
    return this.write(() => undefined).catch(() => undefined);
  }

  /** Looks at memory as of now or later: it sees every write acknowledged by any replica. */
  read<T>(look: (position: Position) => T): Promise<T> {
    return this.#enqueue(this.#reads, look);
  }

  /** Runs SQL on the tables that are not in memory. */
  async query<T>(run: (db: Database) => Promise<T>): Promise<T> {
    try {
      return await run(this.#engine.db);
    } catch (error) {
      throw this.#unavailable(error);
    }
  }

  /** Calls back after each commit, by any replica. Returns the function that unsubscribes. */
  onCommit(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** The same for each row that a commit changed, with undefined for a deleted one. */
  onChange<Row>(
    table: Table<Row>,
    listener: (key: string, row: Row | undefined) => void,
  ): () => void {
    const onCommit = (changed: ChangedKeys): void => {
      for (const [{ name }, keys] of changed) {
        if (name === table.name) for (const key of keys) listener(key, table.get(key));
      }
    };
    this.#listeners.add(onCommit);
    return () => this.#listeners.delete(onCommit);
  }

  /** Runs `loop` in each term in which this process leads, until `stop` aborts. */
  whileLeading(stop: AbortSignal, loop: (term: Term) => Promise<void>): Promise<void> {
    return this.#leadership.whileLeading(stop, loop);
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    clearInterval(this.#heartbeat);
    this.#replica.members.leave();
    void this.touch();
    this.#closed = true;
    await this.#draining;
    this.#leadership.observe(undefined);
    await this.#engine.close();
  }

  #enqueue<Input, T>(
    queue: Operation<Input>[],
    compute: (input: Input) => T,
    replayKey?: string,
  ): Promise<T> {
    if (this.#closed) return Promise.reject(this.#unavailable("it is closed"));
    this.#draining ??= this.#drain();
    return new Promise((resolve, reject) => {
      const run = (input: Input): (() => void) => {
        try {
          const result = compute(input);
          return () => resolve(result);
        } catch (error) {
          return () => reject(error instanceof Error ? error : new Error(String(error)));
        }
      };
      queue.push({ run, reject, replayKey });
    });
  }

  async #drain(): Promise<void> {
    do {
      // All that arrives in this turn of the event loop shares one commit.
      await new Promise(setImmediate);
      const reads = this.#reads.splice(0);
      const writes = this.#writes.splice(0, WRITES_PER_BATCH);
      const current = writes.length > 0 && (await this.#runWrites(writes));
      if (reads.length > 0) await this.#runReads(reads, current);
    } while (this.#writes.length > 0 || this.#reads.length > 0);
    this.#draining = undefined;
  }

  /** Returns whether the batch committed. */
  async #runWrites(writes: Operation<OpenBatch>[]): Promise<boolean> {
    const { log, beforeBatch, commits } = this.#options;
    const startedAtMs = performance.now();
    const replayKeys = writes.flatMap(({ replayKey }) => replayKey ?? []);
    const { revision } = this.#replica.head;
    let answers: (() => void)[] = [];
    try {
      await this.#replica.commit(replayKeys, (batch) => {
        beforeBatch?.(batch);
        answers = writes.map(({ run }) => run(batch));
      });
    } catch (cause) {
      const error = this.#unavailable(cause);
      if (error.message !== this.#problem) log.error(error.message);
      this.#problem = error.message;
      commits?.failed();
      for (const { reject } of writes) reject(error);
      return false;
    }
    // A batch that wrote nothing says nothing about the disk.
    if (this.#replica.head.revision !== revision) {
      commits?.committed(performance.now() - startedAtMs);
      if (this.#problem !== undefined) log.info(`${this.#engine.description} accepts writes again`);
      this.#problem = undefined;
    }
    for (const answer of answers) answer();
    return true;
  }

  async #runReads(reads: Operation<Position>[], current: boolean): Promise<void> {
    try {
      if (!current) await this.#replica.refresh();
    } catch (cause) {
      const error = this.#unavailable(cause);
      for (const { reject } of reads) reject(error);
      return;
    }
    for (const { run } of reads) run(this.#replica.head)();
  }

  #unavailable(cause: unknown): ApiError {
    const message = describeFailure(this.#engine.description, cause);
    return new ApiError("UNAVAILABLE", "STORE_UNAVAILABLE", message);
  }
}
