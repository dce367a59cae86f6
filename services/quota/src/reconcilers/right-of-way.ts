import { type Clock, sleep } from "@paddock/runtime";

const POLL_MS = 50;
/** So that a stream of urgent work slows the rest, and never stops it. */
const LONGEST_WAIT_MS = 1000;

/** Lets the writes that put namespaces under a limit go ahead of those that only report. */
export class RightOfWay {
  readonly #clock: Clock;
  #urgent = 0;
  #lastUrgentAtMs = -Infinity;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  async take<T>(write: () => Promise<T>): Promise<T> {
    this.#urgent += 1;
    try {
      return await write();
    } finally {
      this.#urgent -= 1;
      this.#lastUrgentAtMs = this.#clock.now();
    }
  }

  async give(signal: AbortSignal): Promise<void> {
    const clock = this.#clock;
    const deadlineMs = clock.now() + LONGEST_WAIT_MS;
    const isBusy = () => this.#urgent > 0 || clock.now() - this.#lastUrgentAtMs < POLL_MS;
    while (isBusy() && clock.now() < deadlineMs && !signal.aborted)
      await sleep(clock, POLL_MS, signal);
  }
}
