import { type Clock, systemClock } from "@paddock/runtime";

/** Real time that can also jump, for a service whose other timers must keep running. */
export class SkippingClock implements Clock {
  #skippedMs = 0;

  now(): number {
    return systemClock.now() + this.#skippedMs;
  }

  after(delayMs: number, callback: () => void): () => void {
    return systemClock.after(delayMs, callback);
  }

  skip(ms: number): void {
    this.#skippedMs += ms;
  }
}
