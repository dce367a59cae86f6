import { setImmediate } from "node:timers/promises";
import { type Clock, Refusal } from "@paddock/runtime";
import type { Position, WriteOptions } from "@paddock/store";
import { Memory, type Table } from "@paddock/store/memory";
import type { Change } from "../domain/changes.ts";
import { Ledger, type Transaction } from "../domain/ledger.ts";
import { passTime } from "../domain/requests/holds.ts";

export type Backup = readonly ReadonlyMap<string, unknown>[];

type Listener = (table: string, key: string) => void;

/** The store without its disk: one decision at a time, each kept or undone whole. */
export class SimulatedStore {
  readonly #memory = new Memory();
  readonly ledger = new Ledger(this.#memory);
  term = 0;
  calls = 0;
  writes = 0;
  /** While set, every write fails. */
  down = false;
  listeners: Listener[] = [];
  readonly #clock: Clock;
  readonly #emitted: (change: Change) => void;
  #sequence = 0;

  constructor(clock: Clock, emitted: (change: Change) => void) {
    this.#clock = clock;
    this.#emitted = emitted;
  }

  async decide<T>(decision: (tx: Transaction) => T, { term }: WriteOptions = {}): Promise<T> {
    this.calls++;
    await setImmediate();
    this.calls++;
    if (this.down) throw new Error("the store is down");
    if (term !== undefined && term !== this.term) throw new Error("this replica no longer leads");
    this.writes++;
    const { ledger } = this;
    const changes: Change[] = [];
    const tx: Transaction = {
      ledger,
      book: ledger.book,
      nowMs: this.#clock.now(),
      nextNumber: () => ++this.#sequence,
      emit: (change) => changes.push(change),
    };
    try {
      passTime(tx);
      const result = decision(tx);
      if (result instanceof Refusal) throw new Error(result.message);
      const changed = this.#memory.changedKeys();
      this.#memory.keep();
      for (const change of changes) this.#emitted(change);
      for (const [{ name }, keys] of changed) {
        for (const key of keys) for (const listener of this.listeners) listener(name, key);
      }
      return result;
    } finally {
      this.#memory.undo(0);
    }
  }

  async read<T>(look: (ledger: Ledger, position: Position) => T): Promise<T> {
    this.calls++;
    await setImmediate();
    this.calls++;
    return look(this.ledger, { epoch: 1, sequence: this.#sequence });
  }

  backUp(): Backup {
    return this.#memory.tables.map(
      (table) => new Map(Array.from(table.keys(), (key) => [key, table.get(key)])),
    );
  }

  restore(backup: Backup): void {
    this.listeners = [];
    for (const [at, table] of this.#memory.tables.entries()) {
      for (const key of Array.from(table.keys())) table.install(key, undefined);
      for (const [key, row] of backup[at] ?? []) table.install(key, row);
    }
  }

  onChange<Row>(
    table: Table<Row>,
    listener: (key: string, row: Row | undefined) => void,
  ): () => void {
    const filtered: Listener = (name, key) => {
      if (name === table.name) listener(key, table.get(key));
    };
    this.listeners.push(filtered);
    return () => void (this.listeners = this.listeners.filter((each) => each !== filtered));
  }
}
