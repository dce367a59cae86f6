import type { Clock } from "@paddock/runtime";
import { Stopped } from "./failures.ts";

/** A run's waits. There may be thousands, too many to each listen to an AbortSignal. */
export class Waits {
  readonly #clock: Clock;
  readonly #waiting = new Set<() => void>();
  #stopped = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get stopped(): boolean {
    return this.#stopped;
  }

  /** Rejects every wait, now and from now on, with `Stopped`. */
  stop(): void {
    this.#stopped = true;
    for (const reject of this.#waiting) reject();
  }

  /** Resolves to undefined when the time is up. `listen` returns the function that stops it. */
  async until<T>(
    timeoutMs: number,
    listen?: (resolve: (value: T) => void) => () => void,
  ): Promise<T | undefined> {
    if (this.#stopped) throw new Stopped();
    const cleanUps: ((() => unknown) | undefined)[] = [];
    try {
      return await new Promise<T | undefined>((resolve, reject) => {
        const stop = (): void => reject(new Stopped());
        this.#waiting.add(stop);
        cleanUps.push(() => this.#waiting.delete(stop));
        cleanUps.push(this.#clock.after(timeoutMs, () => resolve(undefined)));
        cleanUps.push(listen?.(resolve));
      });
    } finally {
      for (const cleanUp of cleanUps) cleanUp?.();
    }
  }
}

/** Lets a few pieces of work run at once, in order of arrival. */
export class Gate {
  readonly #line: ((() => void) | undefined)[] = [];
  #next = 0;
  #free: number;

  constructor(places: number) {
    this.#free = places;
  }

  async pass<T>(work: () => Promise<T>): Promise<T> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#line.push(resolve));
    try {
      return await work();
    } finally {
      // Not shift(), which moves the whole of a long array.
      const admit = this.#line[this.#next];
      if (admit) this.#line[this.#next++] = undefined;
      else this.#free++;
      admit?.();
    }
  }
}
