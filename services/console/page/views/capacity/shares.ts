import type { Node, PoolStatus, StrandedNode } from "@paddock/api/capacity";
import { amountOf, sumVectors } from "@paddock/resources";
import { type Quantities, vectorOf } from "@paddock/words";
import { type Use, usesOf } from "@paddock/words/capacity";

/** Keeps everyone else's pods off a leased node. */
export const LEASE_TAINT = "paddock.dev/lease";

/** One resource of a pool. Its `free` is what is not leased, reserved or stranded. */
export interface Shares extends Use {
  readonly leased: bigint;
  readonly reserved: bigint;
  readonly stranded: bigint;
}

interface Room {
  readonly status: PoolStatus | undefined;
  readonly nodes: readonly Node[];
  readonly stranded: readonly StrandedNode[];
  /** What each reservation has not used. */
  readonly unallocated: readonly (Quantities | undefined)[];
}

export function isLeased({ taints }: Node): boolean {
  return taints.some(({ key }) => key === LEASE_TAINT);
}

/** Divides what is free on a pool's active nodes. A reservation gets only room that pods can use. */
export function sharesOf({ status, nodes, stranded: stranding, unallocated }: Room): Shares[] {
  const held = nodes.filter((node) => node.nodeClass === "NODE_CLASS_ACTIVE" && isLeased(node));
  const names = new Set(held.map(({ name }) => name));
  const withheld = sumVectors(held.map(({ free }) => vectorOf(free)));
  const unusable = sumVectors(
    stranding.filter(({ node }) => !names.has(node)).map((each) => vectorOf(each.stranded)),
  );
  const promised = sumVectors(unallocated.map(vectorOf));
  return usesOf(status?.total, status?.active?.free).map((use) => {
    const leased = least(amountOf(withheld, use.resource), use.free);
    const stranded = least(amountOf(unusable, use.resource), use.free - leased);
    const reserved = least(amountOf(promised, use.resource), use.free - leased - stranded);
    return { ...use, leased, stranded, reserved, free: use.free - leased - stranded - reserved };
  });
}

function least(a: bigint, b: bigint): bigint {
  return a < b ? a : b;
}
