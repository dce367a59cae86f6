import type { Clock } from "@paddock/runtime/time";

const waiting = new WeakMap<AbortSignal, Set<() => void>>();
const nothing = (): void => {};

/**
 * Calls back when a signal that has not yet aborted does, and returns the function that cancels
 * this. Thousands of requests may share a signal, whose own list of listeners is searched on every
 * change and warns when it passes ten.
 */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): () => void {
  if (!signal) return nothing;
  const callbacks = waiting.get(signal) ?? listenTo(signal);
  callbacks.add(callback);
  return () => void callbacks.delete(callback);
}

function listenTo(signal: AbortSignal): Set<() => void> {
  const callbacks = new Set<() => void>();
  waiting.set(signal, callbacks);
  signal.addEventListener("abort", () => callbacks.forEach((call) => call()), { once: true });
  return callbacks;
}

/** Stops waiting when the signal aborts. The work goes on, since others may share it. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    if (signal.aborted) reject(signal.reason);
    work.finally(onAbort(signal, () => reject(signal.reason))).then(resolve, reject);
  });
}

/** Resolves after the delay, or as soon as one of the signals aborts. */
export function pause(
  clock: Clock,
  delayMs: number,
  signals: readonly (AbortSignal | undefined)[],
): Promise<void> {
  if (signals.some((signal) => signal?.aborted)) return Promise.resolve();
  return new Promise((resolve) => {
    const end = (): void => {
      for (const cancel of cancels) cancel();
      resolve();
    };
    const cancels = [clock.after(delayMs, end), ...signals.map((signal) => onAbort(signal, end))];
  });
}
