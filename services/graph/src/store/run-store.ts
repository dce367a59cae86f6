import { join } from "node:path";
import { outboxRetention, outboxSchema } from "@paddock/events";
import { OperatorError, type Runtime } from "@paddock/runtime";
import {
  type Position,
  startStore,
  type Store,
  type Transaction,
  type WriteOptions,
} from "@paddock/store";
import { Memory, type Table } from "@paddock/store/memory";
import { Ledger } from "../domain/ledger.ts";
import { recover } from "../domain/recovery.ts";
import { type Refused, runNotFound } from "../domain/refusals.ts";
import type { Blocker, Run } from "../domain/run.ts";
import type { GraphSettings } from "../settings.ts";
import { findEnded } from "./history.ts";
import { Key } from "./key.ts";
import { graphSchema } from "./schema.ts";
import { RunTransaction } from "./transaction.ts";

export const SCHEMAS = [outboxSchema, graphSchema];

interface KeyHolder {
  readonly member: string;
  readonly fingerprint: string;
}

/** Runs and inventories, made durable. */
export class RunStore {
  readonly store: Store;
  readonly ledger: Ledger;
  readonly key: Key;

  private constructor(store: Store, ledger: Ledger, key: Key) {
    this.store = store;
    this.ledger = ledger;
    this.key = key;
  }

  static async open(runtime: Runtime, { graphKeyFile }: GraphSettings): Promise<RunStore> {
    const keyFile = graphKeyFile ?? join(runtime.settings.dataDir, "graph.key");
    const key = await (graphKeyFile ? Key.read(keyFile) : Key.readOrCreate(keyFile));
    if (!graphKeyFile && runtime.settings.databaseUrl) {
      runtime.log.warn(
        { keyFile },
        "the key is this process's own: replicas need --graph-key-file",
      );
    }
    const memory = new Memory();
    const ledger = new Ledger(memory);
    const holders = memory.table<KeyHolder>("key_holders", ({ member }) => member);
    const retention = [outboxRetention(runtime.settings)];
    const store = await startStore(runtime, { memory, schemas: SCHEMAS, retention });
    if (!(await joinHolders(store, holders, key))) {
      throw new OperatorError(
        `another replica has a different key from ${keyFile}: give them all one --graph-key-file`,
      );
    }
    return new RunStore(store, ledger, key);
  }

  /** It resolves once the decision is on disk. */
  decide<T>(decision: (tx: RunTransaction) => T, options?: WriteOptions): Promise<T> {
    return this.store.write((batch) => {
      // Whichever decision is the first after a restore, none of the backup's runs can start.
      this.#recover(batch);
      return decision(new RunTransaction(batch, this.ledger, this.key));
    }, options);
  }

  /** After a restore, fails the runs that the backup held as unfinished, and gives them. */
  async recover(): Promise<Run[]> {
    return this.store.recovery ? this.store.write((batch) => this.#recover(batch)) : [];
  }

  read<T>(look: (ledger: Ledger, position: Position) => T): Promise<T> {
    return this.store.read((position) => look(this.ledger, position));
  }

  async findRun(id: string): Promise<{ run: Run; blocker?: Blocker | undefined } | Refused> {
    // In this order, since a run moves from memory to the history and never back.
    const unfinished = await this.read((ledger) => {
      const run = ledger.runs.get(id);
      return run && { run, blocker: ledger.blocker(run) };
    });
    if (unfinished) return unfinished;
    const run = await this.store.query((db) => findEnded(db, id));
    return run ? { run } : runNotFound(id);
  }

  #recover(batch: Transaction): Run[] {
    if (!batch.recovery) return [];
    batch.finishRecovery();
    return recover(new RunTransaction(batch, this.ledger, this.key));
  }
}

/** Any replica may store a run that another will execute, so all that live must share a key. */
function joinHolders(store: Store, holders: Table<KeyHolder>, key: Key): Promise<boolean> {
  const fingerprint = key.digest(["fingerprint"]);
  return store.write((tx) => {
    for (const holder of holders.values()) {
      if (!tx.isAlive(holder.member)) holders.delete(holder.member);
      else if (holder.fingerprint !== fingerprint) return false;
    }
    holders.put({ member: store.member, fingerprint });
    return true;
  });
}
