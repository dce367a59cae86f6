import { join } from "node:path";
import { outboxRetention } from "@paddock/events";
import { OperatorError, type Runtime } from "@paddock/runtime";
import { type Batch, DomainStore, startStore, type Store, type WriteOptions } from "@paddock/store";
import { Memory, type Table } from "@paddock/store/memory";
import { Ledger } from "../domain/ledger.ts";
import { recover } from "../domain/recovery.ts";
import { type Refused, runNotFound } from "../domain/refusals.ts";
import type { Blocker, Run } from "../domain/run.ts";
import type { GraphSettings } from "../settings.ts";
import { findEnded } from "./ended-runs.ts";
import { Key } from "./key.ts";
import { graphSchemas } from "./schema.ts";
import { GraphTransaction } from "./transaction.ts";

interface KeyHolder {
  readonly member: string;
  readonly fingerprint: string;
}

/** Runs and inventories, made durable. */
export class GraphStore extends DomainStore<Ledger> {
  readonly ledger: Ledger;
  readonly key: Key;

  private constructor(runtime: Runtime, core: Store, ledger: Ledger, key: Key) {
    super(runtime, core, ledger);
    this.ledger = ledger;
    this.key = key;
  }

  static async open(runtime: Runtime, { graphKeyFile }: GraphSettings): Promise<GraphStore> {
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
    const core = await startStore(runtime, { memory, schemas: graphSchemas, retention });
    if (!(await joinHolders(core, holders, key))) {
      throw new OperatorError(
        `another replica has a different key from ${keyFile}: give them all one --graph-key-file`,
      );
    }
    return new GraphStore(runtime, core, ledger, key);
  }

  /** It resolves once the decision is on disk. */
  decide<T>(decision: (tx: GraphTransaction) => T, options?: WriteOptions): Promise<T> {
    return this.core.write((batch) => {
      // Whichever decision is the first after a restore, none of the backup's runs can start.
      this.#recover(batch);
      return decision(new GraphTransaction(batch, this.ledger, this.key));
    }, options);
  }

  /** After a restore, fails the runs that the backup held as unfinished, and gives them. */
  async recover(): Promise<Run[]> {
    return this.core.recovery ? this.core.write((batch) => this.#recover(batch)) : [];
  }

  async findRun(id: string): Promise<{ run: Run; blocker?: Blocker | undefined } | Refused> {
    // In this order, since a run moves from memory to the history and never back.
    const unfinished = await this.read((ledger) => {
      const run = ledger.runs.get(id);
      return run && { run, blocker: ledger.blocker(run) };
    });
    if (unfinished) return unfinished;
    const run = await this.query((db) => findEnded(db, id));
    return run ? { run } : runNotFound(id);
  }

  #recover(batch: Batch): Run[] {
    if (!batch.recovery) return [];
    batch.finishRecovery();
    return recover(new GraphTransaction(batch, this.ledger, this.key));
  }
}

/** Any replica may store a run that another will execute, so all that live must share a key. */
function joinHolders(store: Store, holders: Table<KeyHolder>, key: Key): Promise<boolean> {
  const fingerprint = key.digest(["fingerprint"]);
  return store.write((batch) => {
    for (const holder of holders.values()) {
      if (!batch.isAlive(holder.member)) holders.delete(holder.member);
      else if (holder.fingerprint !== fingerprint) return false;
    }
    holders.put({ member: store.member, fingerprint });
    return true;
  });
}
