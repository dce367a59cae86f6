// These rows are stored as JSON, so renaming a field changes the stored format.
import type { Blocker, Cause } from "@paddock/runtime/cause";
import type { Holder } from "../rows.ts";
import type { World } from "../world.ts";

/** The intent to hold a node's claims in leasing and capacity. It ends with the node's slot. */
export interface Clearance {
  readonly node: string;
  /** Of both claims. It is never used again. */
  readonly name: string;
  readonly openedAtMs: number;
  /** Those who want a slot for the node. */
  readonly applicants: readonly Pick<Holder, "kind" | "name">[];
  readonly terms: Terms;
  /**
   * `try` takes the node only if it is idle. For a leased one, `next` asks for nothing yet, so that
   * an idle node can still use the room, and `queue` gives its holder notice.
   */
  readonly approach: "try" | "next" | "queue";
  /** Set by the first call to arrive, so that an outage does not shorten the holder's notice. */
  readonly revokeAtMs?: number | undefined;
  readonly lease?: Answer | undefined;
  readonly drain?: Answer | undefined;
  /** Since when capacity has refused the drain, with no growth under way. */
  readonly refusedAtMs?: number | undefined;
  /** That has lasted, so other nodes may pass. */
  readonly short?: boolean | undefined;
}

export interface Terms {
  /** Told to the holder of the node's lease. */
  readonly reason: string;
  readonly allowPending: boolean;
  readonly revokeAfterMs?: number | undefined;
  readonly trace: Cause["trace"];
}

export interface Answer {
  readonly granted: boolean;
  /** False if the neighbour could not be asked. */
  readonly answered: boolean;
  readonly blocker?: Blocker | undefined;
}

/** For claims that have had no answer yet. It is over too soon to be stored. */
export const CLEARING: Blocker = {
  reason: "CLEARING",
  message: "leasing or capacity is being asked for the node",
  ref: "",
};

export function isGated({ links }: World): boolean {
  return links?.leasing !== undefined || links?.capacity !== undefined;
}

/** Whether nobody else can hold the node's lease. */
export function holdsLease({ links, ledger }: World, node: string): boolean {
  return !links?.leasing || ledger.clearances.get(node)?.lease?.granted === true;
}

/** Whether the links let the node take a slot, or join the one that it has. */
export function isCleared(world: World, node: string): boolean {
  const { links, ledger } = world;
  if (ledger.slots.get(node)) return true;
  const admitted = !links?.capacity || ledger.clearances.get(node)?.drain?.granted === true;
  return admitted && holdsLease(world, node);
}

export function clearanceBlocker({ links }: World, clearance: Clearance | undefined) {
  const ofLeasing = links?.leasing && clearance?.lease?.blocker;
  return ofLeasing ?? (links?.capacity && clearance?.drain?.blocker);
}

export function isGrowing({ drain }: Pick<Clearance, "drain">): boolean {
  return drain?.blocker?.reason === "POOL_GROWING";
}

export function wasRefused(answer: Answer | undefined): boolean {
  return answer?.answered === true && !answer.granted;
}

/** The clearances of nodes that are still in service. */
export function pendingClearances({ ledger }: World): Clearance[] {
  return [...ledger.clearances.values()].filter(({ node }) => !ledger.slots.get(node));
}
