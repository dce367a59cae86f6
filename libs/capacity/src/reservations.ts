import {
  amountOf,
  EMPTY_VECTOR,
  scaleVector,
  subtractToZero,
  sumVectors,
  type Vector,
} from "@paddock/resources";
import { addTo, compareText } from "./amounts.ts";
import { POD_SLOTS } from "./names.ts";
import type { CapacityGroup } from "./pool.ts";
import type { PodRecord } from "./records.ts";

export interface Usage {
  readonly reserved: Vector;
  readonly allocated: Vector;
  /** The rest of `reserved`. */
  readonly unallocated: Vector;
  /** What its own pods request that did not fit in it. */
  readonly overAllocation: Vector;
}

export interface GroupUsage extends Usage {
  /** Where its over-allocation was charged. */
  readonly inBuffer: Vector;
  readonly inElastic: Vector;
}

export interface Reservations {
  /** By name, in order, without the buffer. */
  readonly groups: ReadonlyMap<string, GroupUsage>;
  /** Empty if the pool has none. */
  readonly buffer: Usage;
  /** The part of the pool that nobody has reserved. */
  readonly elastic: Usage;
  /** What preemptible pods request. It is charged nowhere. */
  readonly trough: Vector;
}

export function bufferNameOf(pool: string): string {
  return `${pool}buffer`;
}

class Account {
  readonly reserved: Vector;
  readonly allocated = new Map<string, bigint>();
  readonly overAllocation = new Map<string, bigint>();
  readonly inBuffer = new Map<string, bigint>();
  readonly inElastic = new Map<string, bigint>();

  constructor(reserved: Vector) {
    this.reserved = reserved;
  }

  /** Only in the resources that it names: a reservation of CPU alone takes pods that need memory. */
  hasRoomFor(request: Vector): boolean {
    for (const [resource, limit] of this.reserved) {
      if (amountOf(this.allocated, resource) + amountOf(request, resource) > limit) return false;
    }
    return true;
  }

  /** Takes the resources that it names, and returns the others. */
  take(request: Vector): Vector {
    const rest = new Map<string, bigint>();
    for (const [resource, milli] of request) {
      if (this.reserved.has(resource)) {
        this.allocated.set(resource, amountOf(this.allocated, resource) + milli);
      } else if (resource !== POD_SLOTS) rest.set(resource, milli);
    }
    return rest;
  }

  get usage(): Usage {
    const { reserved, allocated, overAllocation } = this;
    return {
      reserved,
      allocated,
      unallocated: subtractToZero(reserved, allocated),
      overAllocation,
    };
  }
}

/**
 * Charges each scheduled pod, oldest first, to its group, else the buffer, else the elastic rest of
 * `capacity`.
 */
export function chargeReservations(
  pool: string,
  capacity: Vector,
  groups: readonly CapacityGroup[],
  pods: readonly PodRecord[],
): Reservations {
  const accounts = new Map<string, Account>();
  for (const { name, resources, count } of groups.toSorted((a, b) => compareText(a.name, b.name))) {
    const namesake = accounts.get(name)?.reserved ?? EMPTY_VECTOR;
    accounts.set(name, new Account(sumVectors([namesake, scaleVector(resources, count)])));
  }
  const buffer = accounts.get(bufferNameOf(pool));
  const reserved = sumVectors(Array.from(accounts.values(), (account) => account.reserved));
  const elastic = new Account(withoutSlots(subtractToZero(capacity, reserved)));
  const trough = new Map<string, bigint>();

  for (const pod of pods.toSorted(oldestFirst)) {
    const request = withoutSlots(pod.request);
    if (pod.preemptible) {
      addTo(trough, request);
      continue;
    }
    const own = accounts.get(pod.capacityGroup);
    const payer = [own, buffer].find((account) => account?.hasRoomFor(pod.request));
    if (own && payer !== own) {
      addTo(own.overAllocation, request);
      addTo(payer ? own.inBuffer : own.inElastic, request);
    }
    const rest = payer ? payer.take(pod.request) : request;
    addTo(elastic.hasRoomFor(rest) ? elastic.allocated : elastic.overAllocation, rest);
  }

  accounts.delete(bufferNameOf(pool));
  return {
    groups: new Map(
      Array.from(accounts, ([name, { usage, inBuffer, inElastic }]) => [
        name,
        { ...usage, inBuffer, inElastic },
      ]),
    ),
    buffer: (buffer ?? new Account(EMPTY_VECTOR)).usage,
    elastic: elastic.usage,
    trough,
  };
}

function withoutSlots(vector: Vector): Vector {
  const copy = new Map(vector);
  copy.delete(POD_SLOTS);
  return copy;
}

function oldestFirst(a: PodRecord, b: PodRecord): number {
  return a.createdAtMs - b.createdAtMs || compareText(a.key, b.key);
}
