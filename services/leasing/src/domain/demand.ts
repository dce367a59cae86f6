import type { Cause } from "@paddock/runtime/cause";
import { type Candidate, matches } from "./clause.ts";
import type { Fleet } from "./fleet.ts";
import { type Clause, queueOrder, type WaitingLease } from "./lease.ts";
import { Matching, seated } from "./matching.ts";
import { isBarred, type NodeType, type Resource } from "./resource.ts";
import { STATE } from "./states.ts";
import { mayNeedStep } from "./step-needs.ts";

export interface Demand {
  /** How many empty, unpinned nodes the pool should have, booting ones included. */
  readonly count: number;
  /** The first waiter that it is for. */
  readonly leaseId: string;
  readonly trace: Cause["trace"];
}

/** Whether a node that joined the pool would match. */
export function suitsNewNode(nodeType: NodeType, clause: Clause): boolean {
  return matches(clause, newNodeOf(nodeType, ""));
}

export function newNodeOf({ type, labels, newNodeLabels }: NodeType, name: string): Candidate {
  return { name, type, labels: { ...newNodeLabels, ...labels } };
}

/** What the queue asks of a pool. Waiters that no new node could serve ask nothing. */
export function demandOn(fleet: Fleet, nodeType: NodeType): Demand | undefined {
  const { type } = nodeType;
  const lines = [...fleet.queue.openLinesFor(type)].filter(({ state }) => state === STATE.free);
  if (lines.length === 0) return undefined;
  const nodes = [...fleet.matching({ type, count: 1 })];
  const coming = nodes.filter((each) => willBeFree(fleet, each));
  const matching = new Matching((clause) => coming.filter((each) => matches(clause, each)));

  let first: WaitingLease | undefined;
  let wanted = 0;
  const seats = lines.flatMap(({ clauses, waiters }) =>
    clauses.flatMap((clause) => {
      const head = waiters.first();
      if (!head || clause.type !== type || !suitsNewNode(nodeType, clause)) return [];
      if (!first || queueOrder(head, first) < 0) first = head;
      const count = clause.count * waiters.size;
      wanted += count;
      return matching.seat({ ...clause, count });
    }),
  );
  // Capacity takes any empty, unpinned node for room, also one that these waiters cannot use.
  const lacking = wanted - seats.length;
  const standing = (lacking > 0 ? nodes : seats.map(seated)).filter(looksLikeRoom).length;
  if (!first || lacking + standing === 0) return undefined;
  return { count: lacking + standing, leaseId: first.id, trace: first.trace };
}

/** It is free now, or will be once Paddock has set it up or cleaned it. */
function willBeFree(fleet: Fleet, resource: Resource): boolean {
  const { holder, state, node, failure, leaving } = resource;
  if (leaving || failure) return false;
  if (holder) return fleet.stepLeaseIds.has(holder.leaseId);
  if (state === STATE.free) return !isBarred(resource);
  // A node's last user may have left pods for the cleaning to remove.
  const usable = node?.obstacle === undefined || node.obstacle.reason === "NODE_IN_USE";
  return usable && mayNeedStep(fleet, resource);
}

function looksLikeRoom({ holder, node }: Resource): boolean {
  return !holder && node?.empty === true && !node.obstacle;
}
