// SQL would refuse such a key, and the whole batch with it, or would store a different one.
const UNSTORABLE = /[\0\p{Surrogate}]/u;
/** PostgreSQL indexes none of more than about 2,700 bytes, unless it happens to compress. */
export const LARGEST_KEY_BYTES = 2600;
const utf8 = new TextEncoder();

/** Keeps an index in step with a table. It sees rollbacks and other replicas' writes too. */
export type Indexer<Row> = (before: Row | undefined, after: Row | undefined) => void;

/** Rows by key. A row is plain JSON, and is replaced rather than changed. */
export interface Table<Row> {
  readonly name: string;
  readonly size: number;
  get(key: string): Row | undefined;
  values(): IterableIterator<Row>;
  put(row: Row): void;
  delete(key: string): void;
}

/** A table as the store sees it: rows come from SQL, and need no undoing. */
export interface StoredTable {
  readonly name: string;
  keys(): IterableIterator<string>;
  get(key: string): unknown;
  install(key: string, row: unknown): void;
}

export type ChangedKeys = Map<StoredTable, Set<string>>;

interface Change {
  readonly table: StoredTable;
  readonly key: string;
  readonly before: unknown;
}

class MemoryTable<Row> implements Table<Row>, StoredTable {
  readonly name: string;
  readonly #rows = new Map<string, Row>();
  readonly #keyOf: (row: Row) => string;
  readonly #index: Indexer<Row> | undefined;
  readonly #changes: Change[];

  constructor(name: string, keyOf: (row: Row) => string, changes: Change[], index?: Indexer<Row>) {
    this.name = name;
    this.#keyOf = keyOf;
    this.#changes = changes;
    this.#index = index;
  }

  get size(): number {
    return this.#rows.size;
  }

  get(key: string): Row | undefined {
    return this.#rows.get(key);
  }

  keys(): IterableIterator<string> {
    return this.#rows.keys();
  }

  values(): IterableIterator<Row> {
    return this.#rows.values();
  }

  put(row: Row): void {
    const key = this.#keyOf(row);
    if (UNSTORABLE.test(key)) {
      throw new TypeError(`a key of ${this.name} cannot hold NUL or a lone surrogate`);
    }
    // A character is at most three bytes, so nearly every key is spared the count.
    if (key.length * 3 > LARGEST_KEY_BYTES && utf8.encode(key).length > LARGEST_KEY_BYTES) {
      throw new TypeError(`a key of ${this.name} cannot be over ${LARGEST_KEY_BYTES} bytes`);
    }
    this.#change(key, row);
  }

  delete(key: string): void {
    this.#change(key, undefined);
  }

  install(key: string, row: Row | undefined): void {
    const before = this.#rows.get(key);
    if (before === row) return;
    if (row === undefined) this.#rows.delete(key);
    else this.#rows.set(key, row);
    this.#index?.(before, row);
  }

  #change(key: string, row: Row | undefined): void {
    const before = this.#rows.get(key);
    if (before === row) return;
    this.#changes.push({ table: this, key, before });
    this.install(key, row);
  }
}

/** A service's tables. Decisions change them in place; what is not committed is undone. */
export class Memory {
  readonly tables: StoredTable[] = [];
  readonly #changes: Change[] = [];

  table<Row>(name: string, keyOf: (row: Row) => string, index?: Indexer<Row>): Table<Row> {
    const table = new MemoryTable(name, keyOf, this.#changes, index);
    this.tables.push(table);
    return table;
  }

  /** A point that {@link undo} can return to. Zero is the last commit. */
  mark(): number {
    return this.#changes.length;
  }

  undo(mark: number): void {
    for (const { table, key, before } of this.#changes.splice(mark).toReversed()) {
      table.install(key, before);
    }
  }

  changedKeys(): ChangedKeys {
    const changed: ChangedKeys = new Map();
    for (const { table, key } of this.#changes) {
      changed.set(table, (changed.get(table) ?? new Set<string>()).add(key));
    }
    return changed;
  }

  /** Accepts every change so far. */
  keep(): void {
    this.#changes.length = 0;
  }
}
