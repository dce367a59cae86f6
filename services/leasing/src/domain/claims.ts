// A claim takes a resource out of use for another service: see claim.proto.
import { sameJson } from "@paddock/kube/json";
import { endHold } from "./ending.ts";
import { type Claim, claimKey, type Fleet } from "./fleet.ts";
import { grantByName } from "./granting.ts";
import { type Blocker, type HeldLease, isOwnLease, type Notice } from "./lease.ts";
import { LIMITS } from "./limits.ts";
import { withdrawOfferOn } from "./offers.ts";
import { STATE } from "./states.ts";
import type { Transaction } from "./transaction.ts";

export interface Standing {
  readonly claim: Claim;
  /** Unset if the resource is held by another, or does not exist. */
  readonly leaseId?: string | undefined;
  /** Unset once it is granted. */
  readonly blocker?: Blocker | undefined;
}

export function putClaim(
  tx: Transaction,
  wanted: Omit<Claim, "cause" | "createdAtMs">,
  { wait }: { wait: boolean },
): Standing {
  const { fleet } = tx;
  const key = claimKey(wanted);
  const old = fleet.claims.get(key);
  const same = old?.resource === wanted.resource ? old : undefined;
  const claim = { ...wanted, cause: tx.cause, createdAtMs: same?.createdAtMs ?? tx.nowMs };
  if (!old && fleet.claims.size >= LIMITS.claims) {
    const message = `leasing holds ${LIMITS.claims} claims already: release some`;
    return { claim, blocker: { reason: "TOO_MANY_CLAIMS", message, ref: "" } };
  }
  const asItIs = standingOf(fleet, claim);
  if (asItIs.blocker && !wait && !same) return asItIs;
  if (same && sameJson(same, { ...claim, cause: same.cause })) return standingOf(fleet, same);

  if (old && !same) releaseClaim(tx, old);
  fleet.claims.put(claim);
  if (fleet.resources.get(claim.resource)) withdrawOfferOn(tx, claim.resource);
  serveClaims(tx);
  giveNotice(tx, claim.resource);
  return standingOf(fleet, claim);
}

export function releaseClaim(tx: Transaction, id: Pick<Claim, "owner" | "name">): void {
  const claim = tx.fleet.claims.get(claimKey(id));
  if (!claim) return;
  const lease = leaseUnder(tx.fleet, claim);
  tx.fleet.claims.delete(claimKey(id));
  if (lease) endHold(tx, lease, { reason: "released", state: lease.state });
  giveNotice(tx, claim.resource);
}

/** Gives each claimed resource that nobody holds to its oldest claim. */
export function serveClaims(tx: Transaction): void {
  for (const name of tx.fleet.claimedIdle) {
    const resource = tx.fleet.resource(name);
    const [claim] = tx.fleet.claimsOn(name);
    if (!claim) continue;
    const source = { kind: "claim", key: claimKey(claim), ref: claim.ref } as const;
    const request = { source, owner: claim.owner, state: resource.state, heldState: STATE.claimed };
    grantByName(tx, resource, request, { cause: claim.cause });
  }
}

export function standingOf(fleet: Fleet, claim: Claim): Standing {
  const holder = fleet.resources.get(claim.resource)?.holder;
  if (!holder || leaseUnder(fleet, claim)) return { claim, leaseId: holder?.leaseId };
  const message = `${claim.resource} is leased to ${holder.owner}`;
  return { claim, blocker: { reason: "RESOURCE_HELD", message, ref: `lease/${holder.leaseId}` } };
}

function leaseUnder(fleet: Fleet, claim: Claim): HeldLease | undefined {
  const resource = fleet.resources.get(claim.resource);
  const lease = resource && fleet.leaseOn(resource);
  return lease?.source.kind === "claim" && lease.source.key === claimKey(claim) ? lease : undefined;
}

/** A holder hears of the most pressing claim on any of its resources, for as long as there is one. */
function giveNotice(tx: Transaction, name: string): void {
  const { fleet } = tx;
  const resource = fleet.resources.get(name);
  const held = resource && fleet.leaseOn(resource);
  if (!held || isOwnLease(held)) return;
  const deadline = ({ revokeAtMs = Number.MAX_SAFE_INTEGER }: Claim): number => revokeAtMs;
  const [claim] = held.resources
    .flatMap((each) => fleet.claimsOn(each.name))
    .toSorted((a, b) => deadline(a) - deadline(b));
  const notice = claim && noticeOf(claim);
  if (sameJson(held.notice, notice)) return;
  const lease = { ...held, notice };
  fleet.leases.put(lease);
  const resources = lease.resources.map((each) => fleet.resource(each.name));
  tx.emit({ entity: "lease", verb: notice ? "noticed" : "updated", lease, resources });
}

function noticeOf({ resource, reason, ref, revokeAtMs, cause }: Claim): Notice {
  return { resource, reason, ref, deadlineMs: revokeAtMs, cause };
}
