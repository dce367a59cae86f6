import type { QuotaClient } from "@paddock/client";
import { sleep, systemClock, Wakeup } from "@paddock/runtime";
import { chargeOf } from "../domain/charges.ts";
import type { Fleet } from "../domain/fleet.ts";

/** Of the waiters that ask one namespace for the same. Each success brings another round. */
const RETRIES_PER_CHARGE = 8;
const BETWEEN_HINTS_MS = 100;
const REWATCH_MS = 1000;
/** Quota's events after which a refused charge might be granted. */
const MAKES_ROOM = /\.(claim\.(released|expired)|quota\.\w+|namespace\.\w+)$/;

/** The charges that quota has refused in this term. It keeps no queue, so leasing asks again. */
export class RefusedCharges {
  readonly #fleet: Fleet;
  readonly #stir: (id: string) => void;
  readonly #ids = new Set<string>();
  readonly #added = new Wakeup(systemClock);
  #justRetried = false;

  constructor(fleet: Fleet, stir: (id: string) => void) {
    this.#fleet = fleet;
    this.#stir = stir;
  }

  has(id: string): boolean {
    return this.#ids.has(id);
  }

  add(id: string): void {
    this.#ids.add(id);
    this.#added.ring();
  }

  delete(id: string): boolean {
    return this.#ids.delete(id);
  }

  /** Stirs those that are next in turn. Only a hint, so it may look at memory between commits. */
  retry(): void {
    // One commit can end many leases, and one pass serves them all.
    if (this.#justRetried || this.#fleet.overQuota.size === 0) return;
    this.#justRetried = true;
    queueMicrotask(() => (this.#justRetried = false));
    const counts = new Map<string, number>();
    for (const waiter of this.#fleet.overQuota) {
      const key = `${waiter.namespace} ${[...chargeOf(waiter)].join()}`;
      const count = counts.get(key) ?? 0;
      counts.set(key, count + 1);
      if (count < RETRIES_PER_CHARGE) this.#stir(waiter.id);
    }
  }

  /** Quota is watched only while something waits for it, since every charge is two events. */
  async retryOnNews(quota: QuotaClient, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.#added.wait(signal);
      let timer: NodeJS.Timeout | undefined;
      try {
        for await (const { metadata } of quota.watch({}, { signal })) {
          if (this.#ids.size === 0) break;
          if (metadata && !MAKES_ROOM.test(metadata.type)) continue;
          timer ??= setTimeout(() => {
            timer = undefined;
            this.retry();
          }, BETWEEN_HINTS_MS);
        }
      } catch {
        // The keeper reports an outage, and its audits go on trying meanwhile.
        await sleep(systemClock, REWATCH_MS, signal);
        this.#added.ring();
      }
      clearTimeout(timer);
    }
  }
}
