/** A first-in, first-out set. */
export class Line<T> {
  readonly #items = new Set<T>();
  // A fresh iterator for each take would step over the deleted entries again, which is quadratic.
  #cursor = this.#items.values();

  get size(): number {
    return this.#items.size;
  }

  /** An item that is already in line keeps its place. */
  add(item: T): void {
    if (this.#items.size === 0) this.#cursor = this.#items.values();
    this.#items.add(item);
  }

  delete(item: T): void {
    this.#items.delete(item);
  }

  clear(): void {
    this.#items.clear();
  }

  take(): T {
    const first = this.#cursor.next();
    if (first.done) throw new Error("the line is empty");
    this.#items.delete(first.value);
    return first.value;
  }
}
