import { onAbort } from "../abort.ts";
import { Line } from "../line.ts";

/** Bounds the requests in flight. The bound halves under overload and grows back one at a time. */
export class Limiter {
  readonly #most: number;
  readonly #waiting = new Line<() => void>();
  #limit: number;
  #running = 0;
  #successes = 0;
  #round = 0;

  constructor(most: number) {
    this.#most = most;
    this.#limit = most;
  }

  get limit(): number {
    return this.#limit;
  }

  /** Changes at each cut. A request notes it as it starts, and hands it to `overloaded`. */
  get round(): number {
    return this.#round;
  }

  /** Takes a place, in order of arrival. Returns a promise only if there is a wait. */
  enter(signal: AbortSignal | undefined): Promise<void> | undefined {
    signal?.throwIfAborted();
    if (this.#running < this.#limit) {
      this.#running++;
      return undefined;
    }
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        cancel();
        resolve();
      };
      const cancel = onAbort(signal, () => {
        this.#waiting.delete(admit);
        reject(signal?.reason);
      });
      this.#waiting.add(admit);
    });
  }

  leave(): void {
    this.#running--;
    this.#admit();
  }

  succeeded(): void {
    if (this.#limit === this.#most || ++this.#successes < this.#limit) return;
    this.#successes = 0;
    this.#limit++;
    this.#admit();
  }

  /** Requests that were in flight together are one piece of news, so they cut the bound once. */
  overloaded(round: number): void {
    if (round !== this.#round) return;
    this.#round++;
    this.#successes = 0;
    this.#limit = Math.ceil(this.#limit / 2);
  }

  #admit(): void {
    while (this.#running < this.#limit && this.#waiting.size > 0) {
      const admit = this.#waiting.take();
      this.#running++;
      admit();
    }
  }
}
