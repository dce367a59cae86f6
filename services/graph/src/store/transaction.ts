import { recordEvent } from "@paddock/events";
import type { Cause } from "@paddock/runtime/cause";
import type { Transaction as StoreTransaction } from "@paddock/store";
import type { Ledger, RunVerb, Transaction, VertexChange } from "../domain/ledger.ts";
import type { Run } from "../domain/run.ts";
import { runEvent, vertexEvent } from "../wire/events.ts";
import { archive } from "./history.ts";
import { saveInput } from "./inputs.ts";
import { appendChange } from "./vertices.ts";

/** Carries a decision's effects into the store's batch. */
export class RunTransaction implements Transaction {
  readonly ledger: Ledger;
  readonly nowMs: number;
  readonly #batch: StoreTransaction;

  constructor(batch: StoreTransaction, ledger: Ledger) {
    this.#batch = batch;
    this.ledger = ledger;
    this.nowMs = batch.nowMs;
  }

  nextNumber(): number {
    return this.#batch.sequence + 1;
  }

  emit(verb: RunVerb, run: Run, cause: Cause = run): void {
    recordEvent(this.#batch, runEvent(verb, run, cause));
  }

  record(run: Run, serial: number, { vertex, news }: VertexChange): void {
    appendChange(this.#batch, run, serial, vertex);
    if (news) recordEvent(this.#batch, vertexEvent(run, vertex));
  }

  archive(run: Run): void {
    archive(this.#batch, run);
  }

  saveInput(run: Run, parts: readonly string[]): void {
    saveInput(this.#batch, run, parts);
  }
}
