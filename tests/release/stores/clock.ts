import { type Clock, systemClock } from "@paddock/runtime/time";

/**
 * Stands at one instant until it is started, so that a store is read at the time that it was
 * recorded, whatever the date. Its timers are real, so the services' loops turn all the while.
 */
export class Stopwatch implements Clock {
  #atMs: number;
  #startedAtMs: number | undefined;

  constructor(atMs: number) {
    this.#atMs = atMs;
  }

  now(): number {
    if (this.#startedAtMs === undefined) return this.#atMs;
    return this.#atMs + Math.floor(performance.now() - this.#startedAtMs);
  }

  after(delayMs: number, callback: () => void): () => void {
    return systemClock.after(delayMs, callback);
  }

  start(): this {
    this.#startedAtMs ??= performance.now();
    return this;
  }

  stop(): void {
    this.#atMs = this.now();
    this.#startedAtMs = undefined;
  }
}
