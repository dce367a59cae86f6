import { matchesSelector, type Selector } from "@paddock/resources";
import { byText, SortedList } from "@paddock/store/memory";
import { selectorOf } from "./clause.ts";
import type { Clause } from "./lease.ts";
import { isBarred, isRetiring, isSpare, type Resource } from "./resource.ts";

/** Beyond those that waiters use. */
const SPARE_VIEWS = 64;
const NOTHING: readonly Resource[] = [];

export function oldestFirst(a: Resource, b: Resource): number {
  return a.updatedAtMs - b.updatedAtMs || byText(a.name, b.name);
}

/** The resources of one type and state that nobody holds, least recently updated first. */
class Pool {
  readonly all = new SortedList(oldestFirst);
  /** For recent selectors, so that a waiter whom none suits does not cost a scan on every write. */
  readonly #views = new Map<string, { selector: Selector; members: SortedList<Resource> }>();

  add(resource: Resource): void {
    this.all.add(resource);
    for (const { selector, members } of this.#views.values()) {
      if (matchesSelector(selector, resource.labels)) members.add(resource);
    }
  }

  delete(resource: Resource): void {
    this.all.delete(resource);
    for (const { members } of this.#views.values()) members.delete(resource);
  }

  matching(text: string, selector: Selector, mostViews: number): Iterable<Resource> {
    let view = this.#views.get(text);
    if (!view) {
      view = { selector, members: new SortedList(oldestFirst) };
      for (const resource of this.all) {
        if (matchesSelector(selector, resource.labels)) view.members.add(resource);
      }
      for (const oldest of this.#views.keys()) {
        if (this.#views.size < mostViews) break;
        this.#views.delete(oldest);
      }
      this.#views.set(text, view);
    }
    return view.members;
  }
}

/** The index of one type's resources. */
export class Stock {
  readonly names = new Set<string>();
  readonly states = new Map<string, number>();
  readonly owners = new Map<string, number>();
  /** Counts of the resources that the type's life cycle made. */
  readonly dynamic = { total: 0, spare: 0, retiring: 0 };
  /** How many are free, but barred. */
  barred = 0;
  readonly #pools = new Map<string, Pool>();

  /** Those in a state that nobody holds, oldest first. Copy it before changing any of them. */
  idle(state: string, clause?: Clause, waitingSelectors = 0): Iterable<Resource> {
    const pool = this.#pools.get(state);
    if (!pool) return NOTHING;
    return clause?.selector === undefined
      ? pool.all
      : pool.matching(clause.selector, selectorOf(clause), waitingSelectors + SPARE_VIEWS);
  }

  allIdle(): Resource[] {
    return [...this.#pools.values()].flatMap((pool) => [...pool.all]);
  }

  add(resource: Resource): void {
    this.#count(resource, 1);
    if (resource.holder || isBarred(resource)) return;
    let pool = this.#pools.get(resource.state);
    if (!pool) this.#pools.set(resource.state, (pool = new Pool()));
    pool.add(resource);
  }

  delete(resource: Resource): void {
    this.#count(resource, -1);
    if (resource.holder || isBarred(resource)) return;
    const pool = this.#pools.get(resource.state);
    pool?.delete(resource);
    if (pool?.all.size === 0) this.#pools.delete(resource.state);
  }

  #count(resource: Resource, step: 1 | -1): void {
    tally(this.states, resource.state, step);
    if (resource.holder) tally(this.owners, resource.holder.owner, step);
    if (isBarred(resource)) this.barred += step;
    if (resource.origin !== "dynamic") return;
    this.dynamic.total += step;
    if (isSpare(resource)) this.dynamic.spare += step;
    if (isRetiring(resource)) this.dynamic.retiring += step;
  }
}

export function tally(counts: Map<string, number>, key: string, step: number): void {
  const count = (counts.get(key) ?? 0) + step;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}
