import { WorkQueue } from "@paddock/kube";
import { messageOf, sleep, Wakeup } from "@paddock/runtime";
import type { Term } from "@paddock/store";
import type { Backends } from "../backends.ts";
import { syncLeaseTaint } from "../cluster/lease-taints.ts";
import type { Picture } from "../domain/picture.ts";
import { mistaintedNodes } from "../domain/pins.ts";
import { changedShortages, recordShortages } from "../domain/recording.ts";
import { autoScale } from "../domain/resizing.ts";
import { planOf } from "../domain/scaling.ts";
import { recordView, tidy } from "./recorder.ts";
import { recover } from "./recovery.ts";
import { type OnEnd, Resizer } from "./resizer.ts";

const SHORTEST_REST_MS = 100;
/** On a cluster that never stands still, passes take at most a fifth of the time. */
const REST_PER_WORK = 4;
const WHILE_STALE_MS = 500;
const TAINTS_AT_ONCE = 8;

/** What one replica does for all: it records events, sizes the pools, and keeps the taints. */
export class Leader {
  readonly #backends: Backends;
  readonly #term: Term;
  readonly #resizer: Resizer;
  readonly #taints: WorkQueue;
  #mistainted = new Set<string>();
  #freshSinceMs: number | undefined;
  /** Since when each pool has called for a resize, without a break. */
  #wantedSinceMs = new Map<string, number>();

  constructor(backends: Backends, term: Term, onEnd: OnEnd) {
    const { clock, log } = backends;
    this.#backends = backends;
    this.#term = term;
    this.#resizer = new Resizer(backends, term, onEnd);
    this.#taints = new WorkQueue({
      clock,
      concurrency: TAINTS_AT_ONCE,
      work: (node, signal) => this.#keepTaint(node, signal),
      onError: (error, node) =>
        log.warn({ node }, `cannot set a lease's taint: ${messageOf(error)}`),
    });
  }

  async run(): Promise<void> {
    const { signal } = this.#term;
    await Promise.all([this.#passes(), this.#resizer.run(), this.#taints.run(signal)]);
  }

  async #passes(): Promise<void> {
    const { clock, log, store, world, settings } = this.#backends;
    const { signal } = this.#term;
    const news = new Wakeup(clock);
    const subscriptions = [world.onChange(news.ring), store.onRowsChange(news.ring)];
    while (!signal.aborted) {
      const startedAtMs = clock.now();
      const dueAtMs = await this.#pass().catch((error: unknown) => {
        if (!signal.aborted) log.warn(`the pools were not sized: ${messageOf(error)}`);
        return Infinity;
      });
      const restMs = Math.max(SHORTEST_REST_MS, REST_PER_WORK * (clock.now() - startedAtMs));
      await sleep(clock, Math.min(restMs, settings.capacityInterval), signal);
      await news.wait(signal, Math.min(dueAtMs - clock.now(), settings.capacityInterval));
    }
    for (const unsubscribe of subscriptions) unsubscribe();
  }

  /** Returns the time at which another is due, even with no news. */
  async #pass(): Promise<number> {
    const { store, world, clock } = this.#backends;
    const { term } = this.#term;
    await tidy(this.#backends, this.#term);
    if (world.staleness) {
      this.#wantedSinceMs.clear();
      this.#freshSinceMs = undefined;
      return clock.now() + WHILE_STALE_MS;
    }
    this.#freshSinceMs ??= clock.now();
    const recoveryDueAtMs = await recover(this.#backends, this.#term, this.#freshSinceMs);
    await recordView(this.#backends, this.#term);
    const { shortages, ripe, dueAtMs } = await store.readPicture((picture) => this.#look(picture));
    if (shortages) await store.maintain(recordShortages, { term });
    if (ripe.length > 0) await store.maintain((tx) => autoScale(tx, ripe), { term });
    return Math.min(dueAtMs, recoveryDueAtMs);
  }

  #look(picture: Picture): { shortages: boolean; ripe: string[]; dueAtMs: number } {
    const { clock, settings } = this.#backends;
    const nowMs = clock.now();
    this.#resizer.notice(picture);
    const mistainted = new Set(mistaintedNodes(picture));
    for (const node of mistainted) if (!this.#mistainted.has(node)) this.#taints.add(node);
    this.#mistainted = mistainted;

    // Pods that are created together arrive one by one, and should cause one resize.
    const wanted = picture.sizing.pools.filter((sizing) => planOf(picture, sizing));
    const since = wanted.map(({ pool }) => [pool, this.#wantedSinceMs.get(pool) ?? nowMs] as const);
    this.#wantedSinceMs = new Map(since);
    const ripe: string[] = [];
    let dueAtMs = Infinity;
    for (const [pool, sinceMs] of since) {
      const ripeAtMs = sinceMs + settings.capacitySettle;
      if (ripeAtMs <= nowMs) ripe.push(pool);
      else dueAtMs = Math.min(dueAtMs, ripeAtMs);
    }
    for (const { expiresAtMs = Infinity } of picture.registry.claims.values()) {
      dueAtMs = Math.min(dueAtMs, expiresAtMs);
    }
    return { shortages: changedShortages(picture).length > 0, ripe, dueAtMs };
  }

  /** The queue retries a failure by itself, with pauses that each pass must not cut short. */
  async #keepTaint(node: string, signal: AbortSignal): Promise<void> {
    await syncLeaseTaint(this.#backends, node, { signal });
    this.#mistainted.delete(node);
  }
}
