import { sleep, Wakeup } from "@paddock/runtime";
import type { Blocker } from "@paddock/runtime/cause";
import { sameBlocker } from "../domain/requests/holds.ts";
import type { Leasing } from "../neighbours.ts";
import type { Shift } from "./shift.ts";

const LIST_EVERY_MS = 1000;
/** A long list is read less often, so that it takes no more than this share of leasing's time. */
const MOST_BUSY = 0.05;

/**
 * Which nodes others have leased. From the first refusal until no such node waits any more, one list
 * stands in for a try on each. It is only a hint: the claim decides.
 */
export class LeasedNodes {
  readonly #shift: Shift;
  readonly #refused: Wakeup;
  #held = new Map<string, Blocker>();

  constructor(shift: Shift) {
    this.#shift = shift;
    this.#refused = new Wakeup(shift.parts.clock);
  }

  blockerFor(node: string): Blocker | undefined {
    return this.#held.get(node);
  }

  refused(node: string, blocker: Blocker): void {
    this.#held.set(node, blocker);
    this.#refused.ring();
  }

  async run(leasing: Leasing, waits: (node: string) => boolean): Promise<void> {
    const { signal, parts } = this.#shift;
    const { clock } = parts;
    while (!signal.aborted) {
      if (this.#held.size === 0) await this.#refused.wait(signal);
      const startedAtMs = clock.now();
      // The claims' keeper reports an outage.
      this.#replace(await leasing.held(signal).catch(() => this.#held), waits);
      await sleep(clock, Math.max(LIST_EVERY_MS, (clock.now() - startedAtMs) / MOST_BUSY), signal);
      if (![...this.#held.keys()].some(waits)) this.#held.clear();
    }
  }

  #replace(held: Map<string, Blocker>, waits: (node: string) => boolean): void {
    const before = this.#held;
    this.#held = held;
    for (const [node, blocker] of before) {
      if (!sameBlocker(blocker, held.get(node)) && waits(node)) this.#shift.wake(node);
    }
  }
}
