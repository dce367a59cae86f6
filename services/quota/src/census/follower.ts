import type { Change } from "@paddock/kube";
import { equalVectors } from "@paddock/resources";
import { type Clock, sleep, Wakeup } from "@paddock/runtime";
import type { Term } from "@paddock/store";
import { free, observe, type Sighting } from "../domain/charging.ts";
import { usageOf } from "../domain/resources.ts";
import type { QuotaStore } from "../store/quota-store.ts";

/** A confirmation changes no total, so it waits for others and keeps out of admissions' way. */
const CONFIRM_WITHIN_MS = 250;
const RETRY_MS = 250;
const CHANGES_PER_WRITE = 1000;

/** A read that is under way. */
export interface Reading {
  readonly namespaces: ReadonlySet<string>;
  /** The pods that were deleted since it began, which it may still show. */
  readonly ended: Set<string>;
}

/** Carries what the informers see into the ledger: it confirms reservations, and frees. */
export class Follower {
  readonly readings = new Set<Reading>();
  readonly #store: QuotaStore;
  readonly #clock: Clock;
  readonly #urgent: Wakeup;
  readonly #news: Wakeup;
  /** By key. Undefined for a pod that is gone. */
  readonly #unwritten = new Map<string, Sighting | undefined>();

  constructor(store: QuotaStore, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
    this.#urgent = new Wakeup(clock);
    this.#news = new Wakeup(clock);
  }

  readonly hear = ({ type, object: sighting }: Change<Sighting>): void => {
    const { key, traits, amounts } = sighting;
    const gone = type === "deleted";
    // The objects outlive the singleton that counted them. A pod's UID never comes back.
    if (gone && traits === undefined) return;
    if (gone) for (const { ended } of this.readings) ended.add(key);
    if (!this.#follows(sighting)) return;

    this.#unwritten.set(key, gone ? undefined : sighting);
    this.#news.ring();
    const charge = this.#store.ledger.charges.get(key);
    const charged = usageOf((charge?.reserved ?? charge?.seen)?.amounts);
    if (gone || !equalVectors(charged, usageOf(amounts))) this.#urgent.ring();
  };

  async run(term: Term): Promise<void> {
    const { signal } = term;
    while (!signal.aborted) {
      await this.#news.wait(signal);
      await this.#urgent.wait(signal, CONFIRM_WITHIN_MS);
      while (this.#unwritten.size > 0 && !signal.aborted) {
        // The store logs why it failed, and what was not written is still here.
        await this.#write(term).catch(() => sleep(this.#clock, RETRY_MS, signal));
      }
    }
  }

  /** What is passed over here is found by the read with which its namespace is first counted. */
  #follows({ key, namespace }: Sighting): boolean {
    const { ledger } = this.#store;
    return (
      ledger.isLimited(namespace) ||
      ledger.namespaces.get(namespace)?.counted === true ||
      ledger.charges.get(key) !== undefined ||
      this.#unwritten.has(key) ||
      [...this.readings].some(({ namespaces }) => namespaces.has(namespace))
    );
  }

  async #write(term: Term): Promise<void> {
    const taken: [string, Sighting | undefined][] = [];
    for (const change of this.#unwritten) if (taken.push(change) === CHANGES_PER_WRITE) break;
    await this.#store.maintain((tx) => {
      for (const [key, sighting] of taken) {
        if (sighting) observe(tx, sighting);
        else free(tx, key);
      }
    }, term);
    for (const [key, sighting] of taken) {
      if (this.#unwritten.get(key) === sighting) this.#unwritten.delete(key);
    }
  }
}
