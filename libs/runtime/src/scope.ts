import { setMaxListeners } from "node:events";

/**
 * An AbortController that also aborts when any of its parents does. Unlike `AbortSignal.any` it
 * can be detached, so a short call leaves nothing behind on a signal that lives for days, and Node 20
 * cannot collect it while something still listens.
 */
export class Scope {
  readonly #controller = new AbortController();
  readonly #parents: AbortSignal[];
  readonly signal = this.#controller.signal;

  constructor(...parents: (AbortSignal | undefined)[]) {
    // Every call in flight, or each worker of a queue, may be waiting on it.
    setMaxListeners(0, this.signal);
    this.#parents = parents.filter((parent) => parent !== undefined);
    for (const parent of this.#parents) parent.addEventListener("abort", this.#follow);
    this.#follow();
  }

  abort(reason?: unknown): void {
    this.detach();
    this.#controller.abort(reason);
  }

  detach(): void {
    for (const parent of this.#parents) parent.removeEventListener("abort", this.#follow);
  }

  readonly #follow = (): void => {
    const aborted = this.#parents.find((parent) => parent.aborted);
    if (aborted) this.abort(aborted.reason);
  };
}

/** Stops waiting, with the signal's reason, for work that others may wait for too. */
export function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const stop = () => reject(signal.reason as Error);
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop));
  });
}
