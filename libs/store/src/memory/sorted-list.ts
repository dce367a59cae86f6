const CHUNK_SIZE = 256;

/** The first index whose item is not `before` the one sought. */
function search<T>(items: readonly T[], before: (item: T) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (before(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * An ordered set that can also tell an item's rank, which the B-tree packages cannot. Items that
 * compare equal are the same item. It must not change while it is being iterated.
 */
export class SortedList<T> {
  readonly #compare: (a: T, b: T) => number;
  /** Short sorted runs, none empty, so that an insert moves few items however many there are. */
  #chunks: T[][] = [];
  #size = 0;

  constructor(compare: (a: T, b: T) => number) {
    this.#compare = compare;
  }

  get size(): number {
    return this.#size;
  }

  first(): T | undefined {
    return this.#chunks[0]?.[0];
  }

  /** The item must not be in the list already. */
  add(item: T): void {
    const before = (other: T): boolean => this.#compare(other, item) < 0;
    const at = Math.min(this.#chunkOf(before), this.#chunks.length - 1);
    const chunk = this.#chunks[at];
    this.#size++;
    if (!chunk) {
      // A push would make room for 17 runs, and many lists only ever have one item.
      this.#chunks = [[item]];
      return;
    }
    chunk.splice(search(chunk, before), 0, item);
    if (chunk.length > CHUNK_SIZE) this.#chunks.splice(at + 1, 0, chunk.splice(CHUNK_SIZE / 2));
  }

  delete(item: T): void {
    const before = (other: T): boolean => this.#compare(other, item) < 0;
    const at = this.#chunkOf(before);
    const chunk = this.#chunks[at];
    if (!chunk) return;
    const index = search(chunk, before);
    if (this.#compare(chunk[index] as T, item) !== 0) return;
    this.#size--;
    if (chunk.length === 1) this.#chunks.splice(at, 1);
    else chunk.splice(index, 1);
  }

  /** How many items sort before this one, which need not be in the list. */
  rank(item: T): number {
    const before = (other: T): boolean => this.#compare(other, item) < 0;
    const at = this.#chunkOf(before);
    let rank = search(this.#chunks[at] ?? [], before);
    for (let index = 0; index < at; index++) rank += this.#chunks[index]?.length ?? 0;
    return rank;
  }

  /** The items that sort after this one, which need not be in the list. All, if it is undefined. */
  *after(item: T | undefined): Generator<T, undefined> {
    const before = (other: T): boolean => item !== undefined && this.#compare(other, item) <= 0;
    const start = this.#chunkOf(before);
    let index = search(this.#chunks[start] ?? [], before);
    for (let at = start; at < this.#chunks.length; at++, index = 0) {
      const chunk = this.#chunks[at] ?? [];
      for (; index < chunk.length; index++) yield chunk[index] as T;
    }
  }

  [Symbol.iterator](): Generator<T, undefined> {
    return this.after(undefined);
  }

  #chunkOf(before: (item: T) => boolean): number {
    return search(this.#chunks, (chunk) => before(chunk[chunk.length - 1] as T));
  }
}

/** By UTF-16 code unit, which unlike a locale's order is the same on every replica. */
export function byText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
