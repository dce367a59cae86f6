import { byText } from "@paddock/store/memory";
import { suits } from "./clause.ts";
import { discard } from "./ending.ts";
import { LIMITS } from "./limits.ts";
import { type DynamicType, isRetiring, type Resource } from "./resource.ts";
import { isFinalState, STATE } from "./states.ts";
import { addResource, changeResource } from "./stocking.ts";
import type { Transaction } from "./transaction.ts";

/** Brings a dynamic type within its bounds, and removes what has finished retiring. */
export function reconcile(tx: Transaction, dynamicType: DynamicType): void {
  const { fleet } = tx;
  const { name: type, lifeCycle, removing } = dynamicType;
  const { retire = true, teardown, ready = 0 } = fleet.policy(type);

  retireExcess(tx, type, removing ? 0 : lifeCycle.maxCount);
  const done = retire && !teardown ? [STATE.tombstone, STATE.toBeDeleted] : [STATE.tombstone];
  const finished = done.flatMap((state) => [...fleet.stock(type).idle(state)]);
  for (const resource of finished) if (resource.origin === "dynamic") discard(tx, resource);

  const { total, spare } = fleet.stock(type).dynamic;
  if (removing && total === 0) {
    fleet.dynamicTypes.delete(type);
    tx.emit({ entity: "dynamic_type", verb: "deleted", dynamicType });
  } else if (total < lifeCycle.maxCount) {
    const wanted = demandOn(tx, dynamicType) + ready - spare;
    grow(tx, dynamicType, Math.max(lifeCycle.minCount - total, wanted));
  }
}

/** Adds up to `count` resources, and never passes the maximum. Returns how many it added. */
export function grow(tx: Transaction, dynamicType: DynamicType, count: number): number {
  const { name: type, lifeCycle, removing } = dynamicType;
  const { initialState, labels, maxCount } = lifeCycle;
  // Resources born retired would be replaced for ever.
  if (removing || isFinalState(initialState)) return 0;
  const room = Math.min(
    maxCount - tx.fleet.stock(type).dynamic.total,
    LIMITS.resources - tx.fleet.resources.size,
  );
  const added = Math.max(0, Math.min(count, room));
  const state = tx.fleet.policy(type).setup ? STATE.dirty : initialState;
  for (let index = 0; index < added; index++) {
    const name = tx.newResourceName(type);
    addResource(tx, { name, type, state, origin: "dynamic", labels }, { initialState });
  }
  return added;
}

export function retireResource(
  tx: Transaction,
  resource: Resource,
  lastEdit = resource.lastEdit,
): Resource {
  return changeResource(tx, resource, { state: STATE.toBeDeleted, failure: undefined, lastEdit });
}

function retireExcess(tx: Transaction, type: string, maxCount: number): void {
  const stock = tx.fleet.stock(type);
  const excess = stock.dynamic.total - stock.dynamic.retiring - maxCount;
  if (excess <= 0) return;
  const idle = stock.allIdle().filter((each) => each.origin === "dynamic" && !isRetiring(each));
  for (const resource of idle.toSorted((a, b) => byText(b.name, a.name)).slice(0, excess)) {
    retireResource(tx, resource);
  }
}

/** How many resources the queue wants that a new one of this type would suit. */
function demandOn({ fleet }: Transaction, dynamicType: DynamicType): number {
  let demand = 0;
  for (const { clauses, waiters } of fleet.queue.openLinesFor(dynamicType.name)) {
    for (const clause of clauses.filter((each) => suits(dynamicType, each))) {
      let wanted = clause.count * waiters.size;
      // A selector alone can suit several types, which must not each grow for the whole of it.
      for (const other of clause.type === undefined ? fleet.dynamicTypes.values() : []) {
        if (other !== dynamicType && suits(other, clause))
          wanted -= fleet.stock(other.name).dynamic.spare;
      }
      demand += Math.max(0, wanted);
    }
  }
  return demand;
}
