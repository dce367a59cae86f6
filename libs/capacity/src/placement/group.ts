import type { Vector } from "@paddock/resources";
import type { PodTemplate } from "../records.ts";
import type { Board } from "./board.ts";
import { Placer } from "./placer.ts";
import type { Site } from "./site.ts";

/** Copies of a pod that need a place. */
export interface Batch {
  readonly pod: PodTemplate;
  readonly count: number;
  /** The pools that it may run in, or none for any. Only the first may grow for it. */
  readonly pools: readonly string[];
}

/** Some of a batch, and where it went. */
export interface Placement<B extends Batch> {
  readonly batch: B;
  readonly site: Site;
  readonly count: number;
}

/** Batches that nothing on the board can tell apart, so that each site is judged once for all. */
export class Group<B extends Batch = Batch> {
  readonly placer: Placer;
  readonly pools: readonly string[];
  readonly placements: Placement<B>[] = [];
  readonly #waiting: { batch: B; count: number }[] = [];
  #left = 0;

  constructor(placer: Placer, pools: readonly string[]) {
    this.placer = placer;
    this.pools = pools;
  }

  get left(): number {
    return this.#left;
  }

  get waiting(): readonly { readonly batch: B; readonly count: number }[] {
    return this.#waiting.toReversed();
  }

  /** The last to be added is placed first. */
  add(batch: B): void {
    this.#waiting.push({ batch, count: batch.count });
    this.#left += batch.count;
  }

  mayRunIn(pool: string): boolean {
    return this.pools.length === 0 || this.pools.includes(pool);
  }

  suits(site: Site): boolean {
    return this.mayRunIn(site.pool) && this.placer.suits(site);
  }

  /** Puts copies on the site. The caller tells the tallies. */
  put(site: Site, copies: number): void {
    this.#left -= copies;
    for (let owed = copies, next; owed > 0 && (next = this.#waiting.at(-1));) {
      const count = Math.min(owed, next.count);
      site.put(next.batch.pod, count);
      this.placements.push({ batch: next.batch, site, count });
      owed -= count;
      next.count -= count;
      if (next.count === 0) this.#waiting.pop();
    }
  }
}

export function groupsOf<B extends Batch>(board: Board, batches: readonly B[]): Group<B>[] {
  const wanted = batches.filter((batch) => batch.count > 0);
  for (const { pod } of wanted) board.expect(pod);
  const ids = new Map<unknown, number>();
  const idOf = (value: unknown): number => ids.get(value) ?? ids.set(value, ids.size).size - 1;
  const placers = new Map<string, Placer>();
  const prepared = wanted.map((batch) => {
    const { namespace, labels, request, constraints } = batch.pod;
    const key = [namespace, labels, request, constraints].map(idOf).join();
    const placer = placers.get(key) ?? new Placer(board, batch.pod);
    placers.set(key, placer);
    return { batch, placer };
  });

  const groups = new Map<string, Group<B>>();
  for (const { batch, placer } of prepared.reverse()) {
    const key = [
      vectorKey(placer.request),
      idOf(placer.rules.id),
      placer.ties.map((tie) => idOf(tie.tally)),
      placer.feeds.map(idOf),
      batch.pools,
    ].join(" ");
    const group = groups.get(key) ?? new Group<B>(placer, batch.pools);
    groups.set(key, group);
    group.add(batch);
  }
  return [...groups.values()].reverse();
}

const vectorKeys = new WeakMap<Vector, string>();

/** Equal for equal vectors. */
export function vectorKey(vector: Vector): string {
  const key = vectorKeys.get(vector) ?? [...vector].map(String).sort().join();
  vectorKeys.set(vector, key);
  return key;
}
