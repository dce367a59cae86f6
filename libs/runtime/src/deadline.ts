import { systemClock } from "./time.ts";

/**
 * Waits for the work, or gives up on it and resolves to false. This is real time whatever clock
 * was injected: it bounds waits on sockets, and must end even if a test's clock stands still.
 */
export function finishesWithin(timeoutMs: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const cancel = systemClock.after(timeoutMs, () => resolve(false));
    work.finally(cancel).then(() => resolve(true), reject);
  });
}
