import { recordEvent } from "@paddock/events";
import type { Caller, Cause } from "@paddock/runtime/cause";
import type { Batch } from "@paddock/store";
import type { Ledger } from "../domain/ledger.ts";
import type { LedgerEvent, Transaction } from "../domain/transaction.ts";
import { describeDenial, describeEvent, encodeEvent } from "../wire/events.ts";
import { logDenial } from "./denials.ts";

/** Carries a decision's effects into the store's batch. */
export class QuotaTransaction implements Transaction {
  readonly ledger: Ledger;
  readonly nowMs: number;
  readonly caller: Caller;
  readonly touched = new Set<string>();
  readonly #batch: Batch;
  readonly #cause: Cause;

  constructor(batch: Batch, ledger: Ledger, cause: Cause) {
    this.ledger = ledger;
    this.nowMs = batch.nowMs;
    this.caller = cause.caller;
    this.#batch = batch;
    this.#cause = cause;
  }

  get recovering(): boolean {
    return this.#batch.recovery !== undefined;
  }

  emit(event: LedgerEvent): void {
    const described =
      event.entity === "denial"
        ? describeDenial(logDenial(this.#batch, event.denial))
        : describeEvent(this.ledger, event);
    recordEvent(this.#batch, encodeEvent(event, described, this.#cause));
  }
}
