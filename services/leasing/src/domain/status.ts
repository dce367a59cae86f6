import { clauseKey, describeClause, matches } from "./clause.ts";
import { suitsNewNode } from "./demand.ts";
import { isStalled } from "./feasibility.ts";
import type { Fleet } from "./fleet.ts";
import { type Blocker, type Clause, needsCharge, queueOrder, type WaitingLease } from "./lease.ts";
import { ON_STANDBY } from "./refusals.ts";
import { isIdleIn, isRetiring, type Resource } from "./resource.ts";
import { STATE } from "./states.ts";
import { mayNeedStep } from "./step-starts.ts";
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
    const blocker = this.#blocker(waiter, position - 1, front);
    return { position, states: this.#statesOf(waiter.clauses), blocker };
  }

  #blocker(waiter: WaitingLease, ahead: number, front: WaitingLease | undefined): Blocker {
    if (this.#fleet.onStandby) return { reason: "STANDBY", message: ON_STANDBY.message, ref: "" };
    const neighbour = this.#neighbourOf(waiter);
    if (neighbour) return neighbour;
    if (isStalled(this.#fleet, waiter)) {
      const message = "it needs a resource that is quarantined, or is a part of another";
      const [name] = [...this.#fleet.outOfService].filter((each) =>
        waiter.clauses.some((clause) => matches(clause, this.#fleet.resource(each))),
      );
      const obstacle = name === undefined ? undefined : this.#fleet.resource(name).node?.obstacle;
      return (
        obstacle ?? {
          reason: "RESOURCE_OUT_OF_SERVICE",
          message,
          ref: name ? `resource/${name}` : "",
        }
      );
    }
    if (front) {
      const message = `${ahead} ${ahead === 1 ? "request is" : "requests are"} ahead`;
      return { reason: "QUEUED_BEHIND", message, ref: `lease/${front.id}` };
    }
    const short = waiter.clauses.filter((clause) => !this.#hasEnough(clause, waiter.state));
    const coming = waiter.state === STATE.free && (this.#stepFor(short) ?? this.#growthFor(short));
    if (coming) return coming;
    const obstacle = this.#firstUnavailable(
      short.length > 0 ? short : waiter.clauses,
      waiter.state,
    );
    const wanted = waiter.clauses.map(describeClause).join(" and ");
    const uncleaned = obstacle?.state === STATE.dirty && !mayNeedStep(this.#fleet, obstacle);
    const hint = uncleaned ? "; the config has no clean step for it, so that takes a janitor" : "";
    const message = `waiting for ${wanted} to be ${waiter.state}${hint}`;
    if (obstacle?.holder) {
      const { source } = this.#fleet.leaseOn(obstacle) ?? {};
      const ref = (source?.kind === "claim" && source.ref) || `lease/${obstacle.holder.leaseId}`;
      return { reason: "RESOURCE_HELD", message, ref };
    }
    if (obstacle?.node?.obstacle) return obstacle.node.obstacle;
    return {
      reason: "RESOURCE_NOT_READY",
      message,
      ref: obstacle ? `resource/${obstacle.name}` : "",
    };
  }

  /** What it waits for in quota or capacity, if anything. */
  #neighbourOf(waiter: WaitingLease): Blocker | undefined {
    if (waiter.blocker) return waiter.blocker;
    if (needsCharge(waiter)) {
      const ref = `namespace/${waiter.namespace}`;
      return { reason: "CHARGING_QUOTA", message: "its quota is being charged", ref };
    }
    const node = waiter.offer?.resources.find((name) => this.#fleet.resource(name).node);
    if (node !== undefined) {
      const message = `node ${node} is being reserved for it`;
      return { reason: "PINNING_NODE", message, ref: `node/${node}` };
    }
    return waiter.clauses
      .map(({ type = "" }) => this.#fleet.nodeTypes.get(type)?.blocker)
      .find((blocker) => blocker !== undefined);
  }

  /** What a step waits for, on a resource that will then suit. */
  #stepFor(short: readonly Clause[]): Blocker | undefined {
    for (const id of this.#fleet.stepLeaseIds) {
      const resource = this.#fleet.resources.get(
        this.#fleet.leases.get(id)?.clauses[0]?.name ?? "",
      );
      if (!resource?.holder?.blocker || isRetiring(resource)) continue;
      if (short.some((clause) => matches(clause, resource))) return resource.holder.blocker;
    }
    return undefined;
  }

  #growthFor(short: readonly Clause[]): Blocker | undefined {
    for (const clause of short) {
      const nodeType = this.#fleet.nodeTypes.get(clause.type ?? "");
      if (!nodeType || !suitsNewNode(nodeType, clause)) continue;
      const { type, pool, growthLimit = 0 } = nodeType;
      if (this.#fleet.stock(type).names.size >= growthLimit) continue;
      const message = `waiting for ${describeClause(clause)}, which pool ${pool} may grow for`;
      return { reason: "POOL_GROWING", message, ref: `pool/${pool}` };
    }
    return undefined;
  }

  #hasEnough(clause: Clause, state: string): boolean {
    const idle = this.#fleet.idle(clause, state)[Symbol.iterator]();
    for (let found = 0; found < clause.count; found++) if (idle.next().done) return false;
    return true;
  }

  #firstUnavailable(clauses: readonly Clause[], state: string): Resource | undefined {
    for (const clause of clauses) {
      for (const resource of this.#fleet.matching(clause)) {
        if (!isIdleIn(resource, state)) return resource;
      }
    }
    return undefined;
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
