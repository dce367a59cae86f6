import { systemClock } from "@paddock/runtime";
import { ManualClock } from "@paddock/testing";

/** How often the service looks at its config file. */
const FILE_POLL_MS = 250;

/** A manual clock that can also have a config reloaded without any time passing. */
export class TestClock extends ManualClock {
  readonly #filePolls = new Set<() => void>();

  override after(delayMs: number, callback: () => void): () => void {
    // A loop that finds its moment has just passed must not wait for the next step of the clock.
    if (delayMs <= 0) return systemClock.after(0, callback);
    if (delayMs !== FILE_POLL_MS) return super.after(delayMs, callback);
    const fire = (): void => {
      cancel();
      callback();
    };
    const cancelTimer = super.after(delayMs, fire);
    const cancel = (): void => {
      cancelTimer();
      this.#filePolls.delete(fire);
    };
    this.#filePolls.add(fire);
    return cancel;
  }

  pollFiles(): void {
    for (const fire of Array.from(this.#filePolls)) fire();
  }
}
