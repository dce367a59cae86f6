import { merge } from "@paddock/store/memory";
import { isStalled } from "./feasibility.ts";
import type { Fleet } from "./fleet.ts";
import { type Clause, queueOrder, type WaitingLease } from "./lease.ts";
import { Matching, type Seat, seated } from "./matching.ts";
import type { Line } from "./queue.ts";
import type { Resource } from "./resource.ts";

// The queue's one rule: going down it in order, each waiter has first call on as many idle
// resources as it can use, whether or not they are enough yet. So a large request gathers what
// comes free and is never starved, holds nothing and so cannot deadlock, and keeps from others only
// what it could use itself. The calls are worked out afresh each time, and never stored.

export interface Allotment {
  readonly lease: WaitingLease;
  readonly resources: Resource[];
}

/** The waiters that can be granted now, after a change to resources or waiters of these types. */
export function readyWaiters(fleet: Fleet, types: Iterable<string | undefined>): Allotment[] {
  const lines = linesWithCall(fleet, types);
  const ready: Allotment[] = [];
  for (const state of new Set(lines.map((line) => line.state))) {
    const matching = matchingFor(fleet, state);
    const complete: [WaitingLease, Seat<Resource>[]][] = [];
    for (const waiter of contenders(lines, state, matching)) {
      const seats = seatAll(matching, waiter);
      if (seats && waiter.presence.kind === "attached") complete.push([waiter, seats]);
    }
    for (const [lease, seats] of complete) ready.push({ lease, resources: seats.map(seated) });
  }
  return ready;
}

/** What one request, queued or not, can have once all those ahead of it have had their call. */
export function shareOf(fleet: Fleet, request: WaitingLease): Resource[][] {
  const lines = linesWithCall(
    fleet,
    request.clauses.map(({ type }) => type),
  );
  const matching = matchingFor(fleet, request.state);
  if (lines.length > 0) {
    for (const waiter of contenders(lines, request.state, matching)) {
      if (queueOrder(waiter, request) >= 0) break;
      seatAll(matching, waiter);
    }
  }
  return request.clauses.map((clause) => matching.seat(clause)).map((seats) => seats.map(seated));
}

/** A request that waits for a quarantined resource would otherwise keep the rest idle for as long. */
function linesWithCall(fleet: Fleet, types: Iterable<string | undefined>): Line[] {
  return [...fleet.queue.linesAround(types)].filter(
    (line) => sizeOf(line.clauses) === 1 || !isStalled(fleet, line),
  );
}

function sizeOf(clauses: readonly Clause[]): number {
  return clauses.reduce((sum, { count }) => sum + count, 0);
}

function matchingFor(fleet: Fleet, state: string): Matching<Resource> {
  return new Matching((clause) => fleet.idle(clause, state));
}

/** Undefined if the waiter's call falls short. It keeps the seats that it did get. */
function seatAll(
  matching: Matching<Resource>,
  { clauses }: WaitingLease,
): Seat<Resource>[] | undefined {
  const seats = clauses.flatMap((clause) => matching.seat(clause));
  return seats.length === sizeOf(clauses) ? seats : undefined;
}

/** Waiters in queue order. A line drops out once nothing is left for it, however long it is. */
function contenders(
  lines: readonly Line[],
  state: string,
  matching: Matching<Resource>,
): Iterable<WaitingLease> {
  function* whileHopeful({ waiters, clauses }: Line): Generator<WaitingLease> {
    for (const waiter of waiters) {
      if (clauses.every((clause) => matching.isExhausted(clause))) return;
      yield waiter;
    }
  }
  return merge(lines.filter((line) => line.state === state).map(whileHopeful), queueOrder);
}
