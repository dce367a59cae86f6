import type { Logger } from "pino";
import { backoffMs, type Clock, sleep } from "./time.ts";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 10_000;

/** A process's background loops. */
export class Loops {
  readonly #clock: Clock;
  readonly #running = new Map<AbortController, Promise<void>>();
  #stopped = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  run(loop: (signal: AbortSignal) => Promise<void>, log: Logger): void {
    if (this.#stopped) return;
    const controller = new AbortController();
    const ended = this.#supervise(loop, controller.signal, log);
    this.#running.set(
      controller,
      ended.finally(() => this.#running.delete(controller)),
    );
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    for (const controller of this.#running.keys()) controller.abort();
    await Promise.all(this.#running.values());
  }

  async #supervise(loop: (signal: AbortSignal) => Promise<void>, signal: AbortSignal, log: Logger) {
    let failures = 0;
    while (!signal.aborted) {
      const startedAtMs = this.#clock.now();
      try {
        return await loop(signal);
      } catch (error) {
        if (signal.aborted) {
          const wasAborted = error instanceof Error && error.name === "AbortError";
          if (!wasAborted) log.warn({ err: error }, "a loop failed as it stopped");
          return;
        }
        // One that ran for a good while had recovered, so its pauses start over.
        failures = this.#clock.now() - startedAtMs > LONGEST_PAUSE_MS ? 1 : failures + 1;
        const pauseMs = backoffMs(failures, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
        log.error({ err: error, pauseMs }, "a loop failed and will restart");
        await sleep(this.#clock, pauseMs, signal);
      }
    }
  }
}
