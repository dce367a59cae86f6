// Why a request waits: the first of these reasons that holds.
import type { Blocker } from "@paddock/runtime/cause";
import { describeClause, matches } from "./clause.ts";
import { suitsNewNode } from "./demand.ts";
import { isStalled } from "./feasibility.ts";
import type { Fleet } from "./fleet.ts";
import { type Clause, needsCharge, type WaitingLease } from "./lease.ts";
import { recoveryBlocker } from "./recovery.ts";
import { ON_STANDBY } from "./refusals.ts";
import { isIdleIn, isRetiring, type Resource } from "./resource.ts";
import { STATE } from "./states.ts";
import { mayNeedStep } from "./step-needs.ts";

/** The requests that compete with a waiter and go before it. */
export interface Ahead {
  readonly count: number;
  readonly first: WaitingLease | undefined;
}

export function blockerOf(fleet: Fleet, waiter: WaitingLease, ahead: Ahead): Blocker {
  if (fleet.onStandby) return { reason: "STANDBY", message: ON_STANDBY.message, ref: "" };
  if (fleet.recovery) return recoveryBlocker(fleet.recovery);
  return (
    neighbour(fleet, waiter) ??
    outOfService(fleet, waiter) ??
    queuedBehind(ahead) ??
    shortage(fleet, waiter)
  );
}

/** What it waits for in quota or capacity. */
function neighbour(fleet: Fleet, waiter: WaitingLease): Blocker | undefined {
  if (waiter.blocker) return waiter.blocker;
  if (needsCharge(waiter)) {
    const ref = `namespace/${waiter.namespace}`;
    return { reason: "CHARGING_QUOTA", message: "its quota is being charged", ref };
  }
  const node = waiter.offer?.resources.find((name) => fleet.resource(name).node);
  if (node !== undefined) {
    const message = `node ${node} is being reserved for it`;
    return { reason: "PINNING_NODE", message, ref: `node/${node}` };
  }
  return waiter.clauses
    .map(({ type = "" }) => fleet.nodeTypes.get(type)?.blocker)
    .find((blocker) => blocker !== undefined);
}

function outOfService(fleet: Fleet, waiter: WaitingLease): Blocker | undefined {
  if (!isStalled(fleet, waiter)) return undefined;
  const needed = Array.from(fleet.outOfService, (name) => fleet.resource(name)).find((resource) =>
    waiter.clauses.some((clause) => matches(clause, resource)),
  );
  const message = "it needs a resource that is quarantined, or is a part of another";
  const ref = needed ? `resource/${needed.name}` : "";
  return needed?.node?.obstacle ?? { reason: "RESOURCE_OUT_OF_SERVICE", message, ref };
}

function queuedBehind({ count, first }: Ahead): Blocker | undefined {
  const message = `${count} ${count === 1 ? "request is" : "requests are"} ahead`;
  return first && { reason: "QUEUED_BEHIND", message, ref: `lease/${first.id}` };
}

/** It is first in line, and too little is idle. */
function shortage(fleet: Fleet, { clauses, state }: WaitingLease): Blocker {
  const short = clauses.filter((clause) => !hasEnough(fleet, clause, state));
  const coming = state === STATE.free && (runningStep(fleet, short) ?? growth(fleet, short));
  if (coming) return coming;

  const resource = firstUnavailable(fleet, short.length > 0 ? short : clauses, state);
  const uncleaned = resource?.state === STATE.dirty && !mayNeedStep(fleet, resource);
  const hint = uncleaned ? "; the config has no clean step for it, so that takes a janitor" : "";
  const message = `waiting for ${clauses.map(describeClause).join(" and ")} to be ${state}${hint}`;
  if (resource?.holder) {
    const { source } = fleet.leaseOn(resource) ?? {};
    const ref = (source?.kind === "claim" && source.ref) || `lease/${resource.holder.leaseId}`;
    return { reason: "RESOURCE_HELD", message, ref };
  }
  const ref = resource ? `resource/${resource.name}` : "";
  return resource?.node?.obstacle ?? { reason: "RESOURCE_NOT_READY", message, ref };
}

/** What a step waits for, on a resource that will then suit. */
function runningStep(fleet: Fleet, short: readonly Clause[]): Blocker | undefined {
  for (const id of fleet.stepLeaseIds) {
    const resource = fleet.resources.get(fleet.leases.get(id)?.clauses[0]?.name ?? "");
    if (!resource?.holder?.blocker || isRetiring(resource)) continue;
    if (short.some((clause) => matches(clause, resource))) return resource.holder.blocker;
  }
  return undefined;
}

function growth(fleet: Fleet, short: readonly Clause[]): Blocker | undefined {
  for (const clause of short) {
    const nodeType = fleet.nodeTypes.get(clause.type ?? "");
    if (!nodeType || !suitsNewNode(nodeType, clause)) continue;
    const { type, pool, growthLimit = 0 } = nodeType;
    if (fleet.stock(type).names.size >= growthLimit) continue;
    const message = `waiting for ${describeClause(clause)}, which pool ${pool} may grow for`;
    return { reason: "POOL_GROWING", message, ref: `pool/${pool}` };
  }
  return undefined;
}

function hasEnough(fleet: Fleet, clause: Clause, state: string): boolean {
  const idle = fleet.idle(clause, state)[Symbol.iterator]();
  for (let found = 0; found < clause.count; found++) if (idle.next().done) return false;
  return true;
}

function firstUnavailable(
  fleet: Fleet,
  clauses: readonly Clause[],
  state: string,
): Resource | undefined {
  for (const clause of clauses) {
    for (const resource of fleet.matching(clause)) {
      if (!isIdleIn(resource, state)) return resource;
    }
  }
  return undefined;
}
