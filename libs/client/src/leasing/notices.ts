/** The latest notice of one kind, and who wants to hear of it. */
export class Notices<Notice> {
  readonly #listeners = new Set<(notice: Notice) => void>();
  #latest: Notice | undefined;

  get latest(): Notice | undefined {
    return this.#latest;
  }

  /** A notice that has already come is delivered too. Returns the function that stops listening. */
  listen(listener: (notice: Notice) => void): () => void {
    this.#listeners.add(listener);
    this.#tell(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Undefined withdraws it, of which nobody is told. */
  announce(notice: Notice | undefined): void {
    this.#latest = notice;
    for (const listener of this.#listeners) this.#tell(listener);
  }

  /** In a task of its own, so that a listener's exception is not taken for a failed call. */
  #tell(listener: (notice: Notice) => void): void {
    const notice = this.#latest;
    if (notice) queueMicrotask(() => listener(notice));
  }
}
