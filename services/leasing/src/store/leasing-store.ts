import { outboxRetention } from "@paddock/events";
import type { Runtime } from "@paddock/runtime";
import { type Cause, PADDOCK } from "@paddock/runtime/cause";
import { type Batch, DomainStore, startStore, type Store, type WriteOptions } from "@paddock/store";
import { Memory } from "@paddock/store/memory";
import { detachFromDead, giveGrace, meetDeadlines } from "../domain/deadlines.ts";
import { Fleet } from "../domain/fleet.ts";
import { followRestore } from "../domain/recovering.ts";
import { isRefused, ON_STANDBY, type Refused } from "../domain/refusals.ts";
import { settle } from "../domain/settling.ts";
import type { Transaction } from "../domain/transaction.ts";
import type { LeasingSettings } from "../settings.ts";
import { historyRetention } from "./ended-leases.ts";
import { leasingSchemas } from "./schema.ts";
import { Seal } from "./seal.ts";
import { LeasingTransaction, type Setting } from "./transaction.ts";

export interface DecisionOptions extends WriteOptions {
  /** By default a decision is refused while the service is on standby. */
  readonly onStandby?: "allow";
}

/** The fleet, made durable: the one way in for both protocols and for the service's own loops. */
export class LeasingStore extends DomainStore<Fleet> {
  readonly fleet: Fleet;
  readonly seal: Seal;
  readonly #setting: Setting;

  private constructor(runtime: Runtime, core: Store, setting: Setting) {
    super(runtime, core, setting.fleet);
    this.fleet = setting.fleet;
    this.seal = setting.seal;
    this.#setting = setting;
  }

  static async open(runtime: Runtime, settings: LeasingSettings): Promise<LeasingStore> {
    const memory = new Memory();
    const timing = { requestTtlMs: settings.requestTtl, graceMs: settings.leasingGrace };
    const setting = { fleet: new Fleet(memory), seal: new Seal(memory), timing };
    const core = await startStore(runtime, {
      memory,
      schemas: leasingSchemas,
      retention: [outboxRetention(runtime.settings), historyRetention(settings.leasingHistory)],
      beforeBatch(batch) {
        const tx = new LeasingTransaction(batch, setting, PADDOCK);
        setting.seal.ensureKey();
        if (batch.recovery) followRestore(tx, batch.recovery, settings.leasingRecovery);
        detachFromDead(tx, (member) => batch.isAlive(member));
        if (batch.afterOutage) giveGrace(tx);
        meetDeadlines(tx);
        settle(tx);
      },
    });
    return new LeasingStore(runtime, core, setting);
  }

  /** Runs a caller's decision and all that follows from it. It resolves once that is on disk. */
  decide<T>(
    cause: Cause,
    decision: (tx: Transaction) => T | Refused,
    options: DecisionOptions = {},
  ): Promise<T | Refused> {
    return this.decideAndRead(cause, decision, (result) => result, options);
  }

  /** Like `decide`, where the answer joins the result, fresh or replayed, with the settled fleet. */
  decideAndRead<T, Answer>(
    cause: Cause,
    decision: (tx: Transaction) => T | Refused,
    answer: (result: T, fleet: Fleet) => Answer,
    options: DecisionOptions = {},
  ): Promise<Answer | Refused> {
    const { fleet } = this;
    return this.core.writeAndRead(
      (batch) =>
        fleet.onStandby && !options.onStandby ? ON_STANDBY : this.#run(batch, cause, decision),
      (result) => (isRefused(result) ? result : answer(result, fleet)),
      options,
    );
  }

  /** A decision of the service's own. */
  maintain<T>(decision: (tx: Transaction) => T, options?: WriteOptions): Promise<T> {
    return this.core.write((batch) => this.#run(batch, PADDOCK, decision), options);
  }

  #run<T>(batch: Batch, cause: Cause, decision: (tx: Transaction) => T): T {
    const tx = new LeasingTransaction(batch, this.#setting, cause);
    const result = decision(tx);
    if (!isRefused(result)) settle(tx);
    return result;
  }
}
