/** The source of time for everything that decides or waits, so that a test can replace it. */
export interface Clock {
  /** Milliseconds since the Unix epoch. */
  now(): number;
  /** Calls back once, and returns the function that cancels the call. */
  after(delayMs: number, callback: () => void): () => void;
}

// Node fires a longer timeout at once.
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(delayMs, callback) {
    let timer: NodeJS.Timeout;
    const wait = (leftMs: number): void => {
      timer =
        leftMs > LONGEST_TIMEOUT_MS
          ? setTimeout(() => wait(leftMs - LONGEST_TIMEOUT_MS), LONGEST_TIMEOUT_MS)
          : setTimeout(callback, Math.max(0, leftMs));
    };
    wait(delayMs);
    return () => clearTimeout(timer);
  },
};

/** Resolves after the delay, or as soon as the signal aborts. It never rejects. */
export function sleep(clock: Clock, delayMs: number, signal: AbortSignal): Promise<void> {
  return new Wakeup(clock).wait(signal, delayMs);
}

/** Lets one loop wait for news. A ring while nobody waits is kept for the next wait. */
export class Wakeup {
  readonly #clock: Clock;
  #rung = false;
  #wake: (() => void) | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  readonly ring = (): void => {
    if (this.#wake) this.#wake();
    else this.#rung = true;
  };

  /** Resolves on a ring, on the timeout or on abort. It never rejects. */
  wait(signal?: AbortSignal, timeoutMs = Infinity): Promise<void> {
    if (this.#rung || signal?.aborted) {
      this.#rung = false;
      return Promise.resolve();
    }
    return new Promise((resolve) => {
      const cancel = timeoutMs === Infinity ? undefined : this.#clock.after(timeoutMs, this.ring);
      signal?.addEventListener("abort", this.ring);
      this.#wake = () => {
        this.#wake = undefined;
        cancel?.();
        signal?.removeEventListener("abort", this.ring);
        resolve();
      };
    });
  }
}

/** The pause after `failures` failures in a row: `firstMs`, doubling up to `longestMs`. */
export function backoffMs(failures: number, firstMs: number, longestMs: number): number {
  return Math.min(longestMs, firstMs * 2 ** Math.max(0, failures - 1));
}
