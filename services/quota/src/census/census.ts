import type { KubeClient } from "@paddock/kube";
import { backoffMs, type Runtime, sleep, Wakeup } from "@paddock/runtime";
import type { Term } from "@paddock/store";
import { observe } from "../domain/charging.ts";
import { RESOURCE_QUOTA, SINGLETON_NAME } from "../domain/hierarchy/names.ts";
import type { ResourceQuota } from "../domain/hierarchy/objects.ts";
import { SYNCED } from "../domain/ledger.ts";
import { planCount, planResync, type Plan } from "../domain/planning.ts";
import {
  baselineOf,
  finishCounting,
  forgetIfUnlimited,
  markCounted,
  recount,
  type Source,
} from "../domain/recounting.ts";
import { type Pod, sightSingleton, sightStoredPod } from "../domain/sightings.ts";
import type { Transaction } from "../domain/transaction.ts";
import type { Counters } from "../metrics.ts";
import type { LedgerSettings } from "../settings.ts";
import type { QuotaStore } from "../store/quota-store.ts";
import { Feed } from "./feed.ts";
import { Follower } from "./follower.ts";

const LOOK_FOR_LAPSES_MS = 1000;
/** Lets namespaces that arrive in a stream be counted many at a time. */
const BETWEEN_COUNTS_MS = 25;
const NAMESPACES_PER_WRITE = 250;
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [100, 5000];

export interface CensusParts extends Pick<Runtime, "clock" | "log"> {
  readonly cluster: KubeClient;
  readonly store: QuotaStore;
  readonly settings: LedgerSettings;
  readonly counters: Counters;
}

/** Keeps the ledger's charges true to the cluster, for one term of leadership. */
export class Census {
  readonly #parts: CensusParts;
  readonly #term: Term;
  readonly #follower: Follower;
  readonly #feeds: { pods: Feed<Pod>; singletons: Feed<ResourceQuota> };

  constructor(parts: CensusParts, term: Term) {
    const { cluster, store, clock, log } = parts;
    this.#parts = parts;
    this.#term = term;
    this.#follower = new Follower(store, clock);
    const onChange = this.#follower.hear;
    this.#feeds = {
      pods: new Feed(cluster, {
        type: { apiVersion: "v1", kind: "Pod" },
        sight: (pod) => sightStoredPod(pod, clock.now()),
        onChange,
        onError: (err) => log.warn({ err }, "cannot follow pods"),
      }),
      singletons: new Feed(cluster, {
        type: RESOURCE_QUOTA,
        fieldSelector: `metadata.name=${SINGLETON_NAME}`,
        sight: sightSingleton,
        onChange,
        onError: (err) => log.warn({ err }, "cannot follow the singletons' usage"),
      }),
    };
  }

  async run(): Promise<void> {
    const { signal } = this.#term;
    const informers = Object.values(this.#feeds).map(({ informer }) => informer);
    const following = Promise.all([
      ...informers.map((informer) => informer.run(signal)),
      this.#follower.run(this.#term),
    ]);
    // Reads come after the watches have begun, so that nothing falls between the two.
    await Promise.allSettled(informers.map((informer) => informer.untilSynced(signal)));
    await this.#parts.store.untilMirrored(this.#term);
    await Promise.all([following, this.#keepCounting(), this.#keepResyncing()]);
  }

  /** Counts the namespaces that come under a quota, and lets reservations lapse. */
  async #keepCounting(): Promise<void> {
    const { store, clock } = this.#parts;
    const { signal } = this.#term;
    const news = new Wakeup(clock);
    let changed = new Set(Array.from(store.ledger.namespaces.values(), ({ name }) => name));
    const unsubscribe = store.onLimitsChange((namespace) => {
      changed.add(namespace);
      news.ring();
    });
    await this.#repeat("count namespaces", async () => {
      let taken = new Set<string>();
      try {
        const plan = await store.read((ledger) => {
          [taken, changed] = [changed, taken];
          return planCount(ledger, taken, this.#lapsedByMs());
        });
        await this.#carryOut(plan);
      } catch (error) {
        for (const namespace of taken) changed.add(namespace);
        throw error;
      }
      await sleep(clock, BETWEEN_COUNTS_MS, signal);
      await news.wait(signal, LOOK_FOR_LAPSES_MS);
    });
    unsubscribe();
  }

  /** Repairs drift: at the start of the term, when the ledger asks for it, and now and then. */
  #keepResyncing(): Promise<void> {
    const { store, settings } = this.#parts;
    return this.#repeat("check the ledger against the cluster", async () => {
      await this.#carryOut(await store.read(planResync));
      await store.maintain(({ ledger }) => ledger.marks.put(SYNCED), this.#term);
      await store.until(({ synced }) => !synced, settings.quotaResync, this.#term.signal);
    });
  }

  async #repeat(what: string, round: () => Promise<void>): Promise<void> {
    const { clock, log } = this.#parts;
    const { signal } = this.#term;
    for (let failures = 0; !signal.aborted;) {
      try {
        await round();
        failures = 0;
      } catch (err) {
        if (!signal.aborted) log.warn({ err }, `cannot ${what}`);
        await sleep(clock, backoffMs(++failures, FIRST_PAUSE_MS, LONGEST_PAUSE_MS), signal);
      }
    }
  }

  async #carryOut({ reread, uncounted, unlimited, countingQuotas }: Plan): Promise<void> {
    await this.#recount("pods", reread.pods, (tx, namespace) => {
      if (!uncounted.has(namespace)) return;
      // A singleton that HNC left behind was passed over while nothing limited its namespace.
      const singleton = this.#feeds.singletons.informer.get(`${namespace}/${SINGLETON_NAME}`);
      if (singleton) observe(tx, singleton);
      markCounted(tx, namespace);
    });
    await this.#inWrites(countingQuotas, finishCounting);
    await this.#recount("singletons", reread.singletons);
    const lapsedByMs = this.#lapsedByMs();
    await this.#inWrites(unlimited, (tx, namespace) =>
      forgetIfUnlimited(tx, namespace, lapsedByMs),
    );
  }

  async #recount(
    source: Source,
    namespaces: ReadonlySet<string>,
    andThen?: (tx: Transaction, namespace: string) => void,
  ): Promise<void> {
    if (namespaces.size === 0) return;
    const { store, counters } = this.#parts;
    const reading = { namespaces, ended: new Set<string>() };
    this.#follower.readings.add(reading);
    try {
      const baseline = await store.read((ledger) =>
        baselineOf(ledger, source, namespaces, this.#lapsedByMs()),
      );
      const found = await this.#feeds[source].read(namespaces, this.#term.signal);
      const repairs = await this.#inWrites(namespaces, (tx, namespace) => {
        const present = [...found.get(namespace)].filter(({ key }) => !reading.ended.has(key));
        const repaired = recount(tx, baseline, namespace, present);
        andThen?.(tx, namespace);
        return repaired;
      });
      for (const each of repairs) if (each.lapsed + each.corrected > 0) counters.repairs(each);
    } finally {
      this.#follower.readings.delete(reading);
    }
  }

  /** Short writes, so that admissions get the lock in between. */
  async #inWrites<T>(names: Iterable<string>, step: (tx: Transaction, name: string) => T) {
    const results: T[] = [];
    for (const left = [...names]; left.length > 0;) {
      const some = left.splice(0, NAMESPACES_PER_WRITE);
      const write = (tx: Transaction): T[] => some.map((name) => step(tx, name));
      results.push(...(await this.#parts.store.maintain(write, this.#term)));
    }
    return results;
  }

  #lapsedByMs(): number {
    return this.#parts.clock.now() - this.#parts.settings.quotaReservationTtl;
  }
}
