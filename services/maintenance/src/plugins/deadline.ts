import { setMaxListeners } from "node:events";
import { formatDuration } from "@paddock/runtime/duration";
import { systemClock } from "@paddock/runtime/time";

/**
 * Rejects once the time is up or `outer` aborts, even if the work ignores its own signal. This is
 * real time whatever clock was injected, since it bounds waits on sockets.
 */
export function withDeadline<Result>(
  timeoutMs: number,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  return new Promise((resolve, reject) => {
    const end = (message: string): void => {
      const error = new Error(message);
      reject(error);
      controller.abort(error);
      release();
    };
    const onAbort = () => end("it was cancelled");
    const cancelTimer = systemClock.after(timeoutMs, () =>
      end(`no answer within ${formatDuration(timeoutMs)}`),
    );
    const release = (): void => {
      cancelTimer();
      outer.removeEventListener("abort", onAbort);
    };
    if (outer.aborted) return onAbort();
    // One signal serves every node's calls.
    setMaxListeners(0, outer);
    outer.addEventListener("abort", onAbort);
    work(controller.signal).finally(release).then(resolve, reject);
  });
}

/** Lets callers that want the same thing at the same time share one attempt. Nothing is kept. */
export class Shared<Key, Result> {
  readonly #running = new Map<Key, Promise<Result>>();

  run(key: Key, work: () => Promise<Result>): Promise<Result> {
    let running = this.#running.get(key);
    if (!running) {
      running = work().finally(() => this.#running.delete(key));
      this.#running.set(key, running);
    }
    return running;
  }
}
