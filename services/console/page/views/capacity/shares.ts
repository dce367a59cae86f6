import type { PoolStatus } from "@paddock/api/capacity";
import { amountOf, sumVectors } from "@paddock/resources";
import { type Quantities, vectorOf } from "@paddock/words";
import { type Use, usesOf } from "@paddock/words/capacity";

/** One resource of a pool. Its `free` is what is neither reserved nor stranded. */
export interface Shares extends Use {
  readonly reserved: bigint;
  readonly stranded: bigint;
}

/**
 * Divides what is free on a pool's active nodes. `unallocated` is what each reservation has not used.
 * It can be had only from room that the pool has, and that its pods can use.
 */
export function sharesOf(
  status: PoolStatus | undefined,
  strandedAmounts: Quantities | undefined,
  unallocated: readonly (Quantities | undefined)[],
): Shares[] {
  const [unusable, promised] = [vectorOf(strandedAmounts), sumVectors(unallocated.map(vectorOf))];
  return usesOf(status?.total, status?.active?.free).map((use) => {
    const stranded = least(amountOf(unusable, use.resource), use.free);
    const reserved = least(amountOf(promised, use.resource), use.free - stranded);
    return { ...use, stranded, reserved, free: use.free - stranded - reserved };
  });
}

function least(a: bigint, b: bigint): bigint {
  return a < b ? a : b;
}
