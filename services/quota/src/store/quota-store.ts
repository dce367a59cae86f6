import { outboxRetention } from "@paddock/events";
import { type Clock, type Runtime, Wakeup } from "@paddock/runtime";
import { type Cause, PADDOCK } from "@paddock/runtime/cause";
import {
  type Batch,
  DomainStore,
  startStore,
  type Store,
  type Term,
  type WriteOptions,
} from "@paddock/store";
import { Memory } from "@paddock/store/memory";
import { expireClaims } from "../domain/claiming.ts";
import { Ledger, SYNCED } from "../domain/ledger.ts";
import { type ClusterChanges, mirror } from "../domain/mirroring.ts";
import { hasRecovered } from "../domain/recovery.ts";
import { quotaKey } from "../domain/rows.ts";
import { settle } from "../domain/settling.ts";
import type { Transaction } from "../domain/transaction.ts";
import type { LedgerSettings } from "../settings.ts";
import { denialRetention } from "./denials.ts";
import { quotaSchemas } from "./schema.ts";
import { QuotaTransaction } from "./transaction.ts";

type Listener = (name: string) => void;

/** The ledger, made durable: the one way in for webhooks, calls and the service's own loops. */
export class QuotaStore extends DomainStore<Ledger> {
  readonly ledger: Ledger;
  /** Every quota only audits, whatever its own annotation says. */
  readonly auditsAll: boolean;
  readonly #clock: Clock;
  readonly #limitsListeners = new Set<Listener>();
  readonly #usageListeners = new Set<Listener>();
  readonly #mirrored: Wakeup;
  #mirroredTerm: number | undefined;
  #wasSynced = false;

  private constructor(runtime: Runtime, core: Store, ledger: Ledger, auditsAll: boolean) {
    super(runtime, core, ledger);
    this.ledger = ledger;
    this.#clock = runtime.clock;
    this.auditsAll = auditsAll;
    this.#mirrored = new Wakeup(runtime.clock);
    this.onCommit(() => this.#announce());
  }

  static async open(runtime: Runtime, settings: LedgerSettings): Promise<QuotaStore> {
    const memory = new Memory();
    const ledger = new Ledger(memory);
    let starting = true;
    const core = await startStore(runtime, {
      memory,
      schemas: quotaSchemas,
      retention: [outboxRetention(runtime.settings), denialRetention(settings.quotaHistory)],
      beforeBatch(batch) {
        // While nobody served, the webhooks may have been taken away to let the cluster go on.
        if (starting && batch.afterOutage) ledger.marks.delete(SYNCED.name);
        if (batch.recovery && hasRecovered(ledger, batch, settings.quotaRecovery)) {
          batch.finishRecovery();
        }
        run(batch, ledger, PADDOCK, expireClaims);
      },
    });
    starting = false;
    return new QuotaStore(runtime, core, ledger, settings.quotaAudit);
  }

  /** Runs a decision and all that follows from it. It resolves once that is on disk. */
  decide<T>(cause: Cause, decision: (tx: Transaction) => T, options?: WriteOptions): Promise<T> {
    return this.core.write((batch) => run(batch, this.ledger, cause, decision), options);
  }

  /** A decision of the service's own. */
  maintain<T>(decision: (tx: Transaction) => T, options?: WriteOptions): Promise<T> {
    return this.decide(PADDOCK, decision, options);
  }

  /** Writes the cluster's namespaces and quotas. Each term starts with a complete set. */
  async mirror({ term }: Pick<Term, "term">, changes: ClusterChanges): Promise<void> {
    const quotas = changes.quotas?.map((facts) =>
      this.auditsAll ? { ...facts, audit: true } : facts,
    );
    await this.maintain((tx) => mirror(tx, { ...changes, quotas: quotas ?? [] }), { term });
    if (!changes.complete) return;
    this.#mirroredTerm = term;
    this.#mirrored.ring();
  }

  /** Resolves once a complete set has been written in this term, or the term is over. */
  async untilMirrored({ term, signal }: Term): Promise<void> {
    while (this.#mirroredTerm !== term && !signal.aborted) await this.#mirrored.wait(signal);
  }

  /** Resolves to whether `holds` came true, by any replica's commit, within the time. */
  async until(
    holds: (ledger: Ledger) => boolean,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<boolean> {
    const wakeup = new Wakeup(this.#clock);
    let held = false;
    const look = (): void => {
      held ||= holds(this.ledger);
      if (held) wakeup.ring();
    };
    const unsubscribe = this.onCommit(look);
    try {
      await this.read(look);
      await wakeup.wait(signal, timeoutMs);
      return held;
    } finally {
      unsubscribe();
    }
  }

  /** Names each namespace whose limits may have changed: all of them, once the ledger is synced. */
  onLimitsChange(listener: Listener): () => void {
    this.#limitsListeners.add(listener);
    return () => this.#limitsListeners.delete(listener);
  }

  /** Gives the key of each quota whose usage or state may have changed. */
  onUsageChange(listener: Listener): () => void {
    this.#usageListeners.add(listener);
    return () => this.#usageListeners.delete(listener);
  }

  #announce(): void {
    const { ledger } = this;
    const { limits, usage } = ledger.stirred;
    if (ledger.synced && !this.#wasSynced) {
      for (const { name } of ledger.namespaces.values()) limits.add(name);
      for (const { namespace } of ledger.quotas.values()) usage.add(namespace);
    }
    this.#wasSynced = ledger.synced;

    const namespaces = new Set<string>();
    for (const top of limits) {
      if (!namespaces.has(top)) for (const name of ledger.subtree(top)) namespaces.add(name);
    }
    const quotas = new Set([...usage].flatMap((name) => ledger.quotasOver(name)));
    limits.clear();
    usage.clear();
    for (const listener of this.#limitsListeners) for (const name of namespaces) listener(name);
    for (const listener of this.#usageListeners) for (const one of quotas) listener(quotaKey(one));
  }
}

function run<T>(batch: Batch, ledger: Ledger, cause: Cause, decision: (tx: Transaction) => T): T {
  const tx = new QuotaTransaction(batch, ledger, cause);
  const result = decision(tx);
  settle(tx);
  return result;
}
