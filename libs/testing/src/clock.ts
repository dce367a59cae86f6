import type { Clock } from "@paddock/runtime/time";

interface Timer {
  readonly dueMs: number;
  readonly callback: () => void;
}

/** A clock that moves only when told to. */
export class ManualClock implements Clock {
  #nowMs: number;
  readonly #timers = new Set<Timer>();

  constructor(startMs = Date.UTC(2030, 0, 1)) {
    this.#nowMs = startMs;
  }

  now(): number {
    return this.#nowMs;
  }

  after(delayMs: number, callback: () => void): () => void {
    const timer = { dueMs: this.#nowMs + Math.max(0, delayMs), callback };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /** How many timers wait. A test can wait on this to know that a loop has gone to sleep. */
  get pendingTimers(): number {
    return this.#timers.size;
  }

  advance(ms: number): void {
    this.set(this.#nowMs + ms);
  }

  /** Forwards, it fires each timer on the way at that timer's own time. Backwards, it fires none. */
  set(ms: number): void {
    for (let timer = this.#firstDue(ms); timer; timer = this.#firstDue(ms)) {
      this.#timers.delete(timer);
      this.#nowMs = timer.dueMs;
      timer.callback();
    }
    this.#nowMs = ms;
  }

  #firstDue(byMs: number): Timer | undefined {
    let first: Timer | undefined;
    for (const timer of this.#timers) {
      if (timer.dueMs <= byMs && (!first || timer.dueMs < first.dueMs)) first = timer;
    }
    return first;
  }
}
