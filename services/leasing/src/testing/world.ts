import { type Cause, PADDOCK } from "@paddock/runtime/cause";
import { Memory } from "@paddock/store/memory";
import { parseConfig } from "../config/index.ts";
import { syncConfig } from "../domain/config-sync.ts";
import { meetDeadlines } from "../domain/deadlines.ts";
import { Fleet } from "../domain/fleet.ts";
import type { Clause, LeaseRequest } from "../domain/lease.ts";
import { followRestore } from "../domain/recovering.ts";
import { isRefused } from "../domain/refusals.ts";
import { settle } from "../domain/settling.ts";
import type { FleetEvent, Transaction } from "../domain/transaction.ts";

export const RECOVERY_MS = 600_000;

export function grpcRequest(clauses: readonly Clause[], priority = 0): LeaseRequest {
  const source = { kind: "grpc" } as const;
  return { source, owner: "ann", clauses, state: "free", heldState: "busy", priority };
}

/** The domain alone: a fleet in memory, with counters for its ids and no store. */
export class World {
  readonly memory = new Memory();
  readonly fleet = new Fleet(this.memory);
  nowMs = 1_000_000;
  /** Hears each event at the moment that it is emitted. */
  onEvent: (event: FleetEvent) => void = () => {};
  #serial = 0;

  /** Runs a decision and what follows from it, as the store does, but commits nothing. */
  decide<T>(decision: (tx: Transaction) => T, cause: Cause = PADDOCK): T {
    const tx: Transaction = {
      fleet: this.fleet,
      nowMs: this.nowMs,
      timing: { requestTtlMs: 30_000, graceMs: 60_000 },
      cause,
      stirred: new Set(),
      shrunk: new Set(),
      nextNumber: () => ++this.#serial,
      newLeaseId: () => `lease-${++this.#serial}`,
      newResourceName: () => `made-${++this.#serial}`,
      emit: (event) => this.onEvent(event),
      archive: () => {},
      finishRecovery: () => {},
    };
    const mark = this.memory.mark();
    const result = decision(tx);
    if (isRefused(result)) this.memory.undo(mark);
    else settle(tx);
    return result;
  }

  configure(text: string): void {
    const { config, errors } = parseConfig(Buffer.from(text), "config.yaml");
    if (!config) throw new Error(JSON.stringify(errors));
    this.decide((tx) => syncConfig(tx, config));
  }

  advance(ms: number): void {
    this.nowMs += ms;
    const { recovery } = this.fleet;
    if (recovery) this.decide((tx) => followRestore(tx, recovery, RECOVERY_MS));
    this.decide(meetDeadlines);
  }

  /** Takes the fleet as it stands for a backup that was just restored, in a new epoch. */
  restore(): void {
    const { nowMs } = this;
    const times = { backupAtMs: nowMs, restoredAtMs: nowMs, servingSinceMs: nowMs };
    const restored = { ...times, lastToken: this.#serial };
    this.#serial += 1_000_000;
    this.decide((tx) => followRestore(tx, restored, RECOVERY_MS));
  }
}
