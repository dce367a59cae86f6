import { Groups, type Memory, type Table } from "@paddock/store/memory";
import type { Change } from "./changes.ts";
import { type Chore, choreKey } from "./chores/chore.ts";
import type { BudgetConfig } from "./config.ts";
import type { Clearance } from "./gates/clearance.ts";
import { RequestBook } from "./requests/book.ts";
import type { FleetSwitches, NodeRecord, Slot, StoredBudget } from "./rows.ts";
import { storedSelector } from "./selectors.ts";

const FLEET = "fleet";

/** All that the store holds in memory. */
export class Ledger {
  readonly book: RequestBook;
  readonly slots: Table<Slot>;
  readonly records: Table<NodeRecord>;
  readonly budgets: Table<StoredBudget>;
  readonly switches: Table<FleetSwitches>;
  readonly clearances: Table<Clearance>;
  readonly chores: Table<Chore>;
  readonly #clearancesByName = new Map<string, Clearance>();
  readonly #choresByNode = new Groups<Chore>();
  #slotsVersion = 0;
  #parsedBudgets: BudgetConfig[] | undefined;

  constructor(memory: Memory) {
    this.book = new RequestBook(memory);
    this.slots = memory.table<Slot>(
      "slots",
      ({ node }) => node,
      () => this.#slotsVersion++,
    );
    this.records = memory.table("node_records", ({ node }) => node);
    this.budgets = memory.table<StoredBudget>(
      "budgets",
      ({ name }) => name,
      () => (this.#parsedBudgets = undefined),
    );
    this.switches = memory.table("switches", () => FLEET);
    this.clearances = memory.table<Clearance>(
      "clearances",
      ({ node }) => node,
      (before, after) => {
        if (before) this.#clearancesByName.delete(before.name);
        if (after) this.#clearancesByName.set(after.name, after);
      },
    );
    this.chores = memory.table<Chore>("chores", choreKey, (before, after) => {
      if (before) this.#choresByNode.delete(before.node, before);
      if (after) this.#choresByNode.add(after.node, after);
    });
  }

  clearanceNamed(name: string): Clearance | undefined {
    return this.#clearancesByName.get(name);
  }

  choresOn(node: string): Chore[] {
    return [...this.#choresByNode.get(node)];
  }

  /** Rises with each change to a slot, so that what is counted from them can be kept. */
  get slotsVersion(): number {
    return this.#slotsVersion;
  }

  /** The freeze and the mass-failure alert. */
  get fleet(): FleetSwitches {
    return this.switches.get(FLEET) ?? {};
  }

  /** The stored budgets by name, in the form that a config file's have. */
  get apiBudgets(): readonly BudgetConfig[] {
    this.#parsedBudgets ??= [...this.budgets.values()]
      .toSorted((a, b) => (a.name < b.name ? -1 : 1))
      .map(({ name, selector, groupBy, max, maxDomains }) => ({
        name,
        selector: storedSelector(selector),
        groupBy,
        max,
        maxDomains,
      }));
    return this.#parsedBudgets;
  }
}

/** One decision's view of the store. It is also a `RequestTransaction`. */
export interface Transaction {
  readonly ledger: Ledger;
  readonly book: RequestBook;
  readonly nowMs: number;
  /** Greater than any number given before the last event. */
  nextNumber(): number;
  emit(change: Change): void;
}
