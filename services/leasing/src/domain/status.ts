import type { Blocker } from "@paddock/runtime/cause";
import { blockerOf } from "./blockers.ts";
import { clauseKey } from "./clause.ts";
import type { Fleet } from "./fleet.ts";
import { type Clause, queueOrder, type WaitingLease } from "./lease.ts";
import { tally } from "./stock.ts";

export interface TypeStatus {
  readonly type: string;
  readonly total: number;
  readonly states: Record<string, number>;
  readonly owners: Record<string, number>;
  readonly waiting: number;
  readonly dynamic: boolean;
  readonly pool: string;
  readonly unavailable: number;
}

export function typeStatus(fleet: Fleet, type: string): TypeStatus {
  const { names, states, owners, barred } = fleet.stock(type);
  return {
    type,
    total: names.size,
    states: Object.fromEntries(states),
    owners: Object.fromEntries(owners),
    waiting: [...fleet.queue.linesFor([type])].reduce((sum, line) => sum + line.waiters.size, 0),
    dynamic: fleet.dynamicTypes.get(type) !== undefined,
    pool: fleet.nodeTypes.get(type)?.pool ?? "",
    unavailable: barred,
  };
}

export interface QueueStatus {
  readonly position: number;
  readonly states: Record<string, number>;
  readonly blocker: Blocker;
}

/** Tells waiters where they stand. It remembers its counts, so use it for one moment only. */
export class QueueReport {
  readonly #fleet: Fleet;
  readonly #states = new Map<string, Record<string, number>>();

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  of(waiter: WaitingLease): QueueStatus {
    let position = 1;
    let front: WaitingLease | undefined;
    for (const line of this.#fleet.queue.rivalsOf(waiter.clauses)) {
      if (line.state !== waiter.state) continue;
      position += line.waiters.rank(waiter);
      const first = line.waiters.first();
      if (first && queueOrder(first, front ?? waiter) < 0) front = first;
    }
    const blocker = blockerOf(this.#fleet, waiter, { count: position - 1, first: front });
    return { position, states: this.#statesOf(waiter.clauses), blocker };
  }

  #statesOf(clauses: readonly Clause[]): Record<string, number> {
    const key = clauses.map(clauseKey).join("\n");
    let states = this.#states.get(key);
    if (!states) this.#states.set(key, (states = countStates(this.#fleet, clauses)));
    return states;
  }
}

function countStates(fleet: Fleet, clauses: readonly Clause[]): Record<string, number> {
  const counts = new Map<string, number>();
  const whole = new Set(clauses.flatMap((c) => ((c.name ?? c.selector) ? [] : (c.type ?? []))));
  for (const type of whole) {
    for (const [state, count] of fleet.stock(type).states) tally(counts, state, count);
  }
  const partial = clauses.filter(({ type = "" }) => !whole.has(type));
  for (const { type, state } of new Set(partial.flatMap((clause) => [...fleet.matching(clause)]))) {
    if (!whole.has(type)) tally(counts, state, 1);
  }
  return Object.fromEntries(counts);
}

/** When the longest wait for each type began. Unlike `waiting`, it counts those over their quota. */
export function oldestRequests(fleet: Fleet): Map<string, number> {
  const oldest = new Map<string, number>();
  for (const lease of fleet.queue.size > 0 ? fleet.leases.values() : []) {
    if (lease.phase !== "waiting" || lease.presence.kind === "absent") continue;
    for (const { type } of lease.clauses) {
      if (type !== undefined)
        oldest.set(type, Math.min(lease.createdAtMs, oldest.get(type) ?? Infinity));
    }
  }
  return oldest;
}
