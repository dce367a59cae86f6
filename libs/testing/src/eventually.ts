import { setTimeout as delay } from "node:timers/promises";

export interface EventuallyOptions {
  readonly timeoutMs?: number;
  /** The longest pause between tries. The first few are shorter. */
  readonly intervalMs?: number;
}

/** Retries until `check` stops throwing, and gives its result. Out of time, throws its last error. */
export async function eventually<Result>(
  check: () => Result | Promise<Result>,
  { timeoutMs = 15_000, intervalMs = 50 }: EventuallyOptions = {},
): Promise<Result> {
  const deadlineMs = performance.now() + timeoutMs;
  for (let pauseMs = 1; ; pauseMs = Math.min(intervalMs, pauseMs * 2)) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() >= deadlineMs) throw error;
    }
    await delay(pauseMs);
  }
}
