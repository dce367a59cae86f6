// A claim takes a resource out of use for another service: see claim.proto.
import { sameJson } from "@paddock/kube/json";
import type { Blocker } from "@paddock/runtime/cause";
import { MOST_CLAIMS, noRoomFor } from "@paddock/runtime/limits";
import { type Claim, claimKey } from "./claim-index.ts";
import { endHold } from "./ending.ts";
import type { Fleet } from "./fleet.ts";
import { grantByName } from "./granting.ts";
import { type HeldLease, isOwnLease } from "./lease.ts";
import { withdrawOfferOn } from "./offers.ts";
import { recoveryBlocker } from "./recovery.ts";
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
  if (!old && fleet.claims.size >= MOST_CLAIMS) {
    const message = noRoomFor("claims", fleet.claims.size + 1, MOST_CLAIMS, "release some");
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
  if (tx.fleet.recovery) return;
  for (const name of tx.fleet.claimed.idle) {
    const resource = tx.fleet.resource(name);
    const [claim] = tx.fleet.claimed.on(name);
    if (!claim) continue;
    const source = { kind: "claim", key: claimKey(claim), ref: claim.ref } as const;
    const request = { source, owner: claim.owner, state: resource.state, heldState: STATE.claimed };
    grantByName(tx, resource, request, { cause: claim.cause });
  }
}

export function standingOf(fleet: Fleet, claim: Claim): Standing {
  const holder = fleet.resources.get(claim.resource)?.holder;
  // Whatever is idle, or missing, may have a holder whom the backup does not know.
  if (!holder && fleet.recovery) return { claim, blocker: recoveryBlocker(fleet.recovery) };
  if (!holder || leaseUnder(fleet, claim)) return { claim, leaseId: holder?.leaseId };
  const message = `${claim.resource} is leased to ${holder.owner}`;
  return { claim, blocker: { reason: "RESOURCE_HELD", message, ref: `lease/${holder.leaseId}` } };
}

function leaseUnder(fleet: Fleet, claim: Claim): HeldLease | undefined {
  const resource = fleet.resources.get(claim.resource);
  const lease = resource && fleet.leaseOn(resource);
  return lease?.source.kind === "claim" && lease.source.key === claimKey(claim) ? lease : undefined;
}

/** Tells a resource's holder of a claim, or that there is no longer one. */
export function giveNotice(tx: Transaction, name: string): void {
  const { fleet } = tx;
  const resource = fleet.resources.get(name);
  const held = resource && fleet.leaseOn(resource);
  if (!held || isOwnLease(held)) return;
  const notice = fleet.claimed.noticeFor(held.resources);
  if (sameJson(held.notice, notice)) return;
  const lease = { ...held, notice };
  fleet.leases.put(lease);
  const resources = lease.resources.map((each) => fleet.resource(each.name));
  tx.emit({ entity: "lease", verb: notice ? "noticed" : "updated", lease, resources });
}
