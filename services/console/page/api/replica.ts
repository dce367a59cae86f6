/** An item under its key, or the key alone if the item has gone. */
export type Change<Item> = readonly [key: string, item?: Item];

/** A copy of a service's list, from its pages and from the events that arrive meanwhile. */
export class Replica<Item> {
  #items = new Map<string, Item>();
  #complete = false;
  /** An event may be newer than a page that comes after it. If it is older, another will follow. */
  #listing: { items: Map<string, Item>; changed: Set<string> } | undefined;

  /** Whether any listing has been finished. */
  get complete(): boolean {
    return this.#complete;
  }

  /** In the order of their keys. */
  items(): Item[] {
    return [...this.#items].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, item]) => item);
  }

  /** The first listing shows as it arrives. A later one takes over only once it is whole. */
  beginListing(): void {
    this.#listing = { items: new Map(), changed: new Set() };
    if (!this.#complete) this.#items = this.#listing.items;
  }

  addPage(page: readonly Change<Item>[]): void {
    for (const change of page) {
      if (this.#listing?.changed.has(change[0]) === false) write(this.#listing.items, change);
    }
  }

  endListing(): void {
    this.#items = this.#listing?.items ?? this.#items;
    this.#listing = undefined;
    this.#complete = true;
  }

  abandonListing(): void {
    this.#listing = undefined;
  }

  apply(changes: readonly Change<Item>[]): void {
    for (const change of changes) {
      write(this.#items, change);
      if (!this.#listing) continue;
      write(this.#listing.items, change);
      this.#listing.changed.add(change[0]);
    }
  }
}

function write<Item>(items: Map<string, Item>, [key, item]: Change<Item>): void {
  if (item === undefined) items.delete(key);
  else items.set(key, item);
}
