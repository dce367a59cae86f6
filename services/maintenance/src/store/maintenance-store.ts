import { outboxRetention } from "@paddock/events";
import type { Runtime } from "@paddock/runtime";
import { type Batch, DomainStore, startStore, type Store, type WriteOptions } from "@paddock/store";
import { Memory } from "@paddock/store/memory";
import { Ledger, type Transaction } from "../domain/ledger.ts";
import { passTime } from "../domain/requests/holds.ts";
import type { MaintenanceSettings } from "../settings.ts";
import { historyRetention, recordChange } from "./history.ts";
import { maintenanceSchemas } from "./schema.ts";

/** Requests, slots and budgets, made durable. */
export class MaintenanceStore extends DomainStore<Ledger> {
  readonly ledger: Ledger;

  private constructor(runtime: Runtime, core: Store, ledger: Ledger) {
    super(runtime, core, ledger);
    this.ledger = ledger;
  }

  static async open(runtime: Runtime, settings: MaintenanceSettings): Promise<MaintenanceStore> {
    const memory = new Memory();
    const ledger = new Ledger(memory);
    const core = await startStore(runtime, {
      memory,
      schemas: maintenanceSchemas,
      retention: [
        outboxRetention(runtime.settings),
        ...historyRetention(settings.maintenanceHistory),
      ],
      beforeBatch: (batch) => passTime(transactionOf(batch, ledger)),
    });
    return new MaintenanceStore(runtime, core, ledger);
  }

  /** It resolves once the decision is on disk. */
  decide<T>(decision: (tx: Transaction) => T, options?: WriteOptions): Promise<T> {
    return this.core.write((batch) => decision(transactionOf(batch, this.ledger)), options);
  }

  isRecovering(): Promise<boolean> {
    return this.core.read(() => this.core.recovery !== undefined);
  }

  /** Ends a recovery in the same write as the decision that makes up for the backup. */
  finishRecovery(decision: (tx: Transaction) => void, options: WriteOptions): Promise<void> {
    return this.core.write((batch) => {
      decision(transactionOf(batch, this.ledger));
      batch.finishRecovery();
    }, options);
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
