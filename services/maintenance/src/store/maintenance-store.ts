import { outboxRetention, outboxSchema } from "@paddock/events";
import type { Runtime } from "@paddock/runtime";
import {
  type Position,
  startStore,
  type Store,
  type Transaction as Batch,
  type WriteOptions,
} from "@paddock/store";
import { Memory, type Table } from "@paddock/store/memory";
import { Ledger, type Transaction } from "../domain/ledger.ts";
import { passTime } from "../domain/requests/holds.ts";
import type { MaintenanceSettings } from "../settings.ts";
import { historyRetention, recordChange } from "./history.ts";
import { maintenanceSchema } from "./schema.ts";

export const SCHEMAS = [outboxSchema, maintenanceSchema];

/** Requests, slots and budgets, made durable. */
export class MaintenanceStore {
  readonly store: Store;
  readonly ledger: Ledger;

  private constructor(store: Store, ledger: Ledger) {
    this.store = store;
    this.ledger = ledger;
  }

  static async open(runtime: Runtime, settings: MaintenanceSettings): Promise<MaintenanceStore> {
    const memory = new Memory();
    const ledger = new Ledger(memory);
    const store = await startStore(runtime, {
      memory,
      schemas: SCHEMAS,
      retention: [
        outboxRetention(runtime.settings),
        ...historyRetention(settings.maintenanceHistory),
      ],
      beforeBatch: (batch) => passTime(transactionOf(batch, ledger)),
    });
    return new MaintenanceStore(store, ledger);
  }

  /** It resolves once the decision is on disk. */
  decide<T>(decision: (tx: Transaction) => T, options?: WriteOptions): Promise<T> {
    return this.store.write((batch) => decision(transactionOf(batch, this.ledger)), options);
  }

  isRecovering(): Promise<boolean> {
    return this.store.read(() => this.store.recovery !== undefined);
  }

  /** Ends a recovery in the same write as the decision that makes up for the backup. */
  finishRecovery(decision: (tx: Transaction) => void, options: WriteOptions): Promise<void> {
    return this.store.write((batch) => {
      decision(transactionOf(batch, this.ledger));
      batch.finishRecovery();
    }, options);
  }

  read<T>(look: (ledger: Ledger, position: Position) => T): Promise<T> {
    return this.store.read((position) => look(this.ledger, position));
  }

  /** Calls back for each row that any replica commits, with undefined for a deleted one. */
  onChange<Row>(table: Table<Row>, listener: (key: string, row: Row | undefined) => void): void {
    this.store.onChange(table, listener);
  }
}

function transactionOf(batch: Batch, ledger: Ledger): Transaction {
  return {
    ledger,
    book: ledger.book,
    nowMs: batch.nowMs,
    nextNumber: () => batch.sequence + 1,
    emit: (change) => recordChange(batch, change),
  };
}
