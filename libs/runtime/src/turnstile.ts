/**
 * Lets only so much work through in one turn of the event loop, and the rest in later turns, in
 * order. Node serves every socket that is ready before it looks at any again, so without this a
 * flood makes each turn last seconds, and a renewal takes several turns.
 */
export class Turnstile {
  readonly #perTurn: number;
  readonly #mostWaiting: number;
  readonly #waiting = new Set<() => void>();
  #passed = 0;

  /** Beyond `mostWaiting`, work is done at once. */
  constructor(perTurn: number, mostWaiting = Infinity) {
    this.#perTurn = perTurn;
    this.#mostWaiting = mostWaiting;
  }

  get isBehind(): boolean {
    return this.#waiting.size > 0;
  }

  /** Gives the way to withdraw the work, if it has to wait. */
  pass(work: () => void): (() => boolean) | undefined {
    if (this.#passed < this.#perTurn || this.#waiting.size >= this.#mostWaiting) {
      this.#run(work);
      return undefined;
    }
    this.#waiting.add(work);
    return () => this.#waiting.delete(work);
  }

  #run(work: () => void): void {
    if (this.#passed++ === 0) setImmediate(() => this.#nextTurn());
    work();
  }

  #nextTurn(): void {
    this.#passed = 0;
    for (const work of this.#waiting) {
      if (this.#passed >= this.#perTurn) return;
      this.#waiting.delete(work);
      this.#run(work);
    }
  }
}
