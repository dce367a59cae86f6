import { recordEvent } from "@paddock/events";
import type { Cause } from "@paddock/runtime/cause";
import type { Batch } from "@paddock/store";
import type { Ledger, RunVerb, Transaction, VertexChange } from "../domain/ledger.ts";
import type { Order } from "../domain/plan.ts";
import type { Run } from "../domain/run.ts";
import { runEvent, vertexEvent } from "../wire/events.ts";
import { appendOrder, appendSides } from "./details.ts";
import { archive } from "./ended-runs.ts";
import { saveInput } from "./inputs.ts";
import type { Key } from "./key.ts";
import { appendChange } from "./vertices.ts";

/** Carries a decision's effects into the store's batch. */
export class GraphTransaction implements Transaction {
  readonly ledger: Ledger;
  readonly nowMs: number;
  readonly #batch: Batch;
  readonly #key: Key;

  constructor(batch: Batch, ledger: Ledger, key: Key) {
    this.#key = key;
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

  record(run: Run, serial: number, { vertex, news, sides }: VertexChange): void {
    appendChange(this.#batch, run, serial, vertex);
    if (sides) appendSides(this.#batch, this.#key, run, { serial, vertex: vertex.index, sides });
    if (news) recordEvent(this.#batch, vertexEvent(run, vertex));
  }

  recordOrder(run: Run, order: Order): void {
    appendOrder(this.#batch, run, order);
  }

  archive(run: Run): void {
    archive(this.#batch, run);
  }

  saveInput(run: Run, parts: readonly string[]): void {
    saveInput(this.#batch, run, parts);
  }
}
