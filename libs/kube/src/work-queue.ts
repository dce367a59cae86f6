import { once } from "node:events";
import { backoffMs, type Clock } from "@paddock/runtime/time";
import { Line } from "./line.ts";

export interface Requeue {
  readonly requeueAfterMs: number;
}

export interface WorkQueueOptions<Key> {
  readonly clock: Clock;
  /** Throwing brings the key back after a pause that doubles with each failure in a row. */
  readonly work: (key: Key, signal: AbortSignal) => Promise<Requeue | void> | Requeue | void;
  readonly onError: (error: unknown, key: Key, failures: number) => void;
  /** How many keys are worked on at once: one by default. */
  readonly concurrency?: number;
  readonly firstPauseMs?: number;
  readonly longestPauseMs?: number;
}

/** Keys that need work, oldest first. A key waits only once, and is never worked on twice at once. */
export class WorkQueue<Key = string> {
  readonly #options: WorkQueueOptions<Key>;
  readonly #ready = new Line<Key>();
  readonly #running = new Set<Key>();
  /** Running keys that were added again: their work may have read what has since changed. */
  readonly #again = new Set<Key>();
  readonly #delayed = new Map<Key, { dueMs: number; cancel: () => void }>();
  readonly #failures = new Map<Key, number>();
  #signal: AbortSignal | undefined;
  #onDrained: (() => void) | undefined;
  #scheduled = false;

  constructor(options: WorkQueueOptions<Key>) {
    this.#options = options;
  }

  /** How many keys are waiting, delayed or being worked on. A key can count in two of these. */
  get size(): number {
    return this.#ready.size + this.#running.size + this.#delayed.size;
  }

  /** The work never starts within this call, so a burst of changes to one key is worked on once. */
  add(key: Key): void {
    if (this.#signal?.aborted) return;
    if (this.#running.has(key)) this.#again.add(key);
    else this.#ready.add(key);
    this.#schedule();
  }

  /** Of several delays for one key, the one that ends first counts. */
  addAfter(key: Key, delayMs: number): void {
    if (delayMs <= 0) return this.add(key);
    const { clock } = this.#options;
    const dueMs = clock.now() + delayMs;
    const earlier = this.#delayed.get(key);
    if (this.#signal?.aborted || (earlier && earlier.dueMs <= dueMs)) return;
    earlier?.cancel();
    const cancel = clock.after(delayMs, () => {
      this.#delayed.delete(key);
      this.add(key);
    });
    this.#delayed.set(key, { dueMs, cancel });
  }

  /** Works until the signal aborts, then drops what waits and resolves once running work ends. */
  async run(signal: AbortSignal): Promise<void> {
    if (this.#signal) throw new Error("a work queue runs only once");
    this.#signal = signal;
    this.#startWork();
    if (!signal.aborted) await once(signal, "abort");
    for (const { cancel } of this.#delayed.values()) cancel();
    this.#delayed.clear();
    this.#ready.clear();
    if (this.#running.size > 0) await new Promise<void>((resolve) => (this.#onDrained = resolve));
  }

  #schedule(): void {
    if (this.#scheduled || this.#ready.size === 0) return;
    this.#scheduled = true;
    // Not a microtask, or work that keeps adding keys would starve all I/O.
    setImmediate(() => {
      this.#scheduled = false;
      this.#startWork();
    });
  }

  #startWork(): void {
    const signal = this.#signal;
    const { concurrency = 1 } = this.#options;
    while (signal && !signal.aborted && this.#ready.size > 0 && this.#running.size < concurrency) {
      void this.#workOn(this.#ready.take(), signal);
    }
  }

  async #workOn(key: Key, signal: AbortSignal): Promise<void> {
    const { work, onError, firstPauseMs = 100, longestPauseMs = 60_000 } = this.#options;
    this.#running.add(key);
    try {
      const outcome = await work(key, signal);
      this.#failures.delete(key);
      if (outcome) this.addAfter(key, outcome.requeueAfterMs);
    } catch (error) {
      if (signal.aborted) return;
      const failures = (this.#failures.get(key) ?? 0) + 1;
      this.#failures.set(key, failures);
      this.addAfter(key, backoffMs(failures, firstPauseMs, longestPauseMs));
      onError(error, key, failures);
    } finally {
      this.#running.delete(key);
      if (this.#again.delete(key)) this.add(key);
      if (this.#running.size === 0) this.#onDrained?.();
      this.#schedule();
    }
  }
}
