import { recordEvent } from "@paddock/events";
import { timeOrderedId } from "@paddock/runtime";
import type { Cause } from "@paddock/runtime/cause";
import { type Batch, fencingToken } from "@paddock/store";
import type { Fleet } from "../domain/fleet.ts";
import type { EndedLease, Grant } from "../domain/lease.ts";
import type { FleetEvent, Timing, Transaction } from "../domain/transaction.ts";
import { encodeEvent } from "../wire/events.ts";
import { archive } from "./ended-leases.ts";
import type { Seal } from "./seal.ts";

/** What every decision on one store shares. */
export interface Setting {
  readonly fleet: Fleet;
  readonly seal: Seal;
  readonly timing: Timing;
}

/** Carries a decision's effects into the store's batch. */
export class LeasingTransaction implements Transaction {
  readonly fleet: Fleet;
  readonly nowMs: number;
  readonly timing: Timing;
  readonly cause: Cause;
  readonly stirred = new Set<string | undefined>();
  readonly shrunk = new Set<string>();
  readonly #batch: Batch;
  readonly #seal: Seal;

  constructor(batch: Batch, { fleet, seal, timing }: Setting, cause: Cause) {
    this.#batch = batch;
    this.#seal = seal;
    this.fleet = fleet;
    this.nowMs = batch.nowMs;
    this.timing = timing;
    this.cause = cause;
  }

  nextNumber(): number {
    return fencingToken(this.#batch.epoch, this.#batch.sequence + 1);
  }

  newLeaseId(): string {
    return timeOrderedId(this.nowMs);
  }

  newResourceName(type: string): string {
    return this.#seal.newResourceName(type);
  }

  emit(event: FleetEvent, cause = this.cause): void {
    recordEvent(this.#batch, encodeEvent(event, cause));
  }

  archive(lease: EndedLease, part?: Grant["resources"]): void {
    archive(this.#batch, this.nextNumber(), lease, part);
  }

  finishRecovery(): void {
    this.#batch.finishRecovery();
  }
}
