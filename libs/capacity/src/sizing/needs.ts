// What each pool must find room for, as batches to pack.
import {
  amountOf,
  scaleVector,
  subtractToZero,
  sumVectors,
  UNIT,
  type Vector,
  withoutZeros,
} from "@paddock/resources";
import { addTo, divideUp } from "../amounts.ts";
import { POD_SLOTS } from "../names.ts";
import type { Batch } from "../placement/group.ts";
import { copiesWithin } from "../placement/site.ts";
import { isNodeAgent } from "../pod-class.ts";
import type { PodRecord } from "../records.ts";
import { bufferNameOf } from "../reservations.ts";
import type { Supply } from "./supply.ts";
import type { Demand } from "./types.ts";

export interface Need extends Batch {
  readonly ref: string;
  /** If it is a pod that exists. */
  readonly record?: PodRecord;
}

export function needOf(pod: PodRecord): Need {
  return { pod, count: 1, pools: pod.pools, ref: pod.key, record: pod };
}

export function demandNeeds(supply: Supply, demand: readonly Demand[]): Need[] {
  return demand.flatMap(({ pool, ref, count, each }) => {
    if (pool !== supply.pool || each === "node") return [];
    if ("pod" in each) return { pod: each.pod, count, pools: [pool], ref };
    return pieces(supply, ref, each.resources, count);
  });
}

/** The unused part of each reservation, less what the pending pods in `arriving` will take of it. */
export function reservationNeeds(supply: Supply, arriving: readonly PodRecord[]): Need[] {
  const { groups } = supply.snapshot;
  if (groups.length === 0) return [];
  const charged = supply.snapshot.reservations();
  const buffer = bufferNameOf(supply.pool);
  const unused = new Map(Array.from(charged.groups, ([name, each]) => [name, each.unallocated]));
  unused.set(buffer, charged.buffer.unallocated);
  for (const { capacityGroup, request } of arriving) {
    for (const name of [capacityGroup, buffer]) {
      const room = unused.get(name);
      if (!room?.size || [...room].some(([key, milli]) => amountOf(request, key) > milli)) continue;
      unused.set(name, new Map([...room].map(([key, all]) => [key, all - amountOf(request, key)])));
      break;
    }
  }

  return groups.flatMap(({ name, resources, count }) => {
    const room = unused.get(name) ?? resources;
    const whole = Math.min(count, copiesWithin(resources, room));
    const rest = subtractToZero(room, scaleVector(resources, whole));
    // Once one of its resources is used up, no pod can have the others.
    const part = new Map(
      Array.from(withoutZeros(resources), ([key, most]) => [key, least(most, amountOf(rest, key))]),
    );
    const partial = whole < count && part.size > 0 && [...part.values()].every((each) => each > 0n);
    return [pieces(supply, name, resources, whole), pieces(supply, name, part, Number(partial))];
  });
}

/** `arriving` counts as running, so that the headroom does not grow again when those pods bind. */
export function headroomNeeds(supply: Supply, arriving: readonly PodRecord[]): Need[] {
  const { headroom } = supply.snapshot.pool;
  if (!headroom) return [];
  let count = headroom.chunks;
  if (headroom.percent > 0) {
    const requested = new Map(sumVectors(arriving.map(({ request }) => request)));
    for (const node of supply.snapshot.nodes) {
      for (const pod of node.pods) {
        if (!isNodeAgent(pod) && !pod.preemptible) addTo(requested, pod.request);
      }
    }
    const millionths = BigInt(Math.round(headroom.percent * 10_000));
    for (const [name, milli] of withoutZeros(headroom.chunk)) {
      const chunks = divideUp(amountOf(requested, name) * millionths, milli * 1_000_000n);
      count = Math.max(count, Number(chunks));
    }
  }
  return [pieces(supply, "", headroom.chunk, count)];
}

/** Each stands for a pod, and so takes a slot. */
function pieces(supply: Supply, ref: string, resources: Vector, count: number): Need {
  const request = new Map([[POD_SLOTS, UNIT], ...withoutZeros(resources)]);
  const pod = { namespace: "", labels: {}, request, constraints: supply.constraints, priority: 0 };
  return { pod, count, pools: [supply.pool], ref };
}

function least(a: bigint, b: bigint): bigint {
  return a < b ? a : b;
}
