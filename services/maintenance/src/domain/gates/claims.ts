// The two claims that a clearance stands for, and what is kept of the answers to them.
import { sameJson } from "@paddock/kube/json";
import type { World } from "../world.ts";
import { type Answer, type Clearance, isGrowing } from "./clearance.ts";

export interface LeaseClaim {
  readonly name: string;
  readonly resource: string;
  readonly reason: string;
  readonly ref: string;
  readonly wait: boolean;
  readonly revokeTime: Date | undefined;
  /** What `revokeTime` was made from. Leasing is not sent it. */
  readonly revokeAfterMs: number | undefined;
}

export interface DrainClaim {
  readonly name: string;
  readonly drain: { readonly node: string; readonly allowPending: boolean; readonly ref: string };
}

export interface ClaimRules<Claim> {
  readonly answer: "lease" | "drain";
  /** Undefined until it is to be put. */
  claimOf(world: World, clearance: Clearance): Claim | undefined;
  /** Returns the clearance itself if the answer is no news. */
  note(clearance: Clearance, claim: Claim, answer: Answer, nowMs: number): Clearance;
}

export const LEASE_RULES: ClaimRules<LeaseClaim> = {
  answer: "lease",
  claimOf({ ledger, nowMs }, { name, node, terms, approach, revokeAtMs }) {
    const wait = approach === "queue" || ledger.slots.get(node) !== undefined;
    if (approach === "next" && !wait) return undefined;
    const { reason, revokeAfterMs } = terms;
    const revokes = wait && revokeAfterMs !== undefined;
    const revokeTime = revokes ? new Date(revokeAtMs ?? nowMs + revokeAfterMs) : undefined;
    return { name, resource: node, reason, ref: `node/${node}`, wait, revokeTime, revokeAfterMs };
  },
  note(clearance, { revokeTime, revokeAfterMs }, lease) {
    const told = lease.answered && revokeAfterMs === clearance.terms.revokeAfterMs;
    const revokeAtMs = told ? revokeTime?.getTime() : clearance.revokeAtMs;
    if (revokeAtMs === clearance.revokeAtMs && sameJson(lease, clearance.lease)) return clearance;
    return { ...clearance, lease, revokeAtMs };
  },
};

export const DRAIN_RULES: ClaimRules<DrainClaim> = {
  answer: "drain",
  claimOf(world, clearance) {
    if (!wantsDrain(world, clearance)) return undefined;
    const { name, node, terms } = clearance;
    // A node that has its slot is out already, and capacity only has to know.
    const allowPending = terms.allowPending || world.ledger.slots.get(node) !== undefined;
    return { name, drain: { node, allowPending, ref: `node/${node}` } };
  },
  note(clearance, _, drain, nowMs) {
    if (sameJson(drain, clearance.drain)) return clearance;
    if (!drain.answered) return { ...clearance, drain };
    if (drain.granted || isGrowing({ drain })) {
      return { ...clearance, drain, refusedAtMs: undefined, short: undefined };
    }
    return { ...clearance, drain, refusedAtMs: clearance.refusedAtMs ?? nowMs };
  },
};

/** It follows the lease. Once put it stays wanted, since its name could not be used again. */
export function wantsDrain({ links }: World, { lease, drain }: Clearance): boolean {
  if (!links?.capacity) return false;
  return !links.leasing || lease?.granted === true || drain !== undefined;
}
