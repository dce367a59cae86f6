import type { Runtime } from "@paddock/runtime";
import type { Database } from "./engines/engine.ts";
import type { Term } from "./leadership.ts";
import type { Table } from "./memory/tables.ts";
import type { Position, Store } from "./store.ts";

/** A service's state, made durable. Each service adds `decide`, with its own kind of transaction. */
export abstract class DomainStore<State> {
  /** The store beneath, which knows rows and batches and nothing of the domain. */
  readonly core: Store;
  readonly #runtime: Runtime;
  readonly #state: State;

  protected constructor(runtime: Runtime, core: Store, state: State) {
    this.core = core;
    this.#runtime = runtime;
    this.#state = state;
  }

  /** Looks at the state as of now or later: it sees every write acknowledged by any replica. */
  read<T>(look: (state: State, position: Position) => T): Promise<T> {
    return this.core.read((position) => look(this.#state, position));
  }

  /** Runs SQL on the tables that are not in memory. */
  query<T>(run: (db: Database) => Promise<T>): Promise<T> {
    return this.core.query(run);
  }

  /** Calls back after each commit, by any replica. Returns the function that unsubscribes. */
  onCommit(listener: () => void): () => void {
    return this.core.onCommit(listener);
  }

  /** The same for each row that a commit changed, with undefined for a deleted one. */
  onChange<Row>(
    table: Table<Row>,
    listener: (key: string, row: Row | undefined) => void,
  ): () => void {
    return this.core.onChange(table, listener);
  }

  /** Runs a loop in each term in which this replica leads, until the process stops. */
  lead(name: string, loop: (term: Term) => Promise<void>): void {
    this.#runtime.run(name, (stop) => this.core.whileLeading(stop, loop));
  }
}
