import type { Blocker } from "@paddock/api/common";
import type { Lease, Resource } from "@paddock/api/leasing";
import { collect, PAGE_SIZE, pages, unlessMissing } from "@paddock/client/calls";
import { ageOf } from "@paddock/words";
import { describeEnd, describeResources, describeNotice } from "@paddock/words/leasing";
import { type Finding, orMiss } from "../chain.ts";
import type { Services } from "../services.ts";

export async function lookAtLease({ leasing }: Services, id: string): Promise<Finding | undefined> {
  const lease = (await unlessMissing(leasing.getLease({ id })))?.lease;
  if (!lease) return undefined;
  const { owner, queue, notice } = lease;
  const what = describeResources(lease);
  if (lease.endTime) {
    // A holder that leaves within its notice was never revoked.
    const cause = lease.endReason === "END_REASON_REVOKED" && lease.revocation?.reason;
    const how = describeEnd(lease.endReason) + (cause ? `: ${cause}` : "");
    return { summary: `of ${owner} ended ${ageOf(lease.endTime)} ago (${how})`, blockers: [] };
  }
  if (queue) {
    const summary = `of ${owner} has waited ${ageOf(lease.createTime)} for ${what}`;
    return { summary, blockers: queue.blocker ? [queue.blocker] : [] };
  }
  const told = notice ? `; it was told that ${describeNotice(notice)}` : "";
  const summary = `of ${owner} has held ${what} for ${ageOf(lease.grantTime)}${told}`;
  return { summary, blockers: await orMiss("its claim", blockersOfOwn(leasing, lease)) };
}

/** A user's lease ends when its holder likes. One of Paddock's waits for its step, or its claim. */
async function blockersOfOwn(
  leasing: Services["leasing"],
  { id, owner, source, resources }: Lease,
): Promise<Blocker[]> {
  if (source !== "LEASE_SOURCE_CLAIM") return resources.flatMap(({ blocker }) => blocker ?? []);
  const claims = await collect(
    pages(leasing.listClaims, { owner, pageSize: PAGE_SIZE }),
    (page) => page.claims,
  );
  const claim = claims.find(({ leaseId }) => leaseId === id);
  return claim ? [{ reason: "CLAIMED", message: claim.reason, ref: claim.ref }] : [];
}

export async function lookAtResource(
  { leasing }: Services,
  name: string,
): Promise<Finding | undefined> {
  const resource = (await unlessMissing(leasing.getResource({ name })))?.resource;
  if (!resource) return undefined;
  const { type, state, failure, blocker } = resource;
  const failed = failure && { reason: "STEP_FAILED", message: failure.message, ref: "" };
  const blockers = [holderOf(resource) ?? blocker, failed].filter((each) => each !== undefined);
  return { summary: `of type ${type} is ${state}`, blockers };
}

export function holderOf({ leaseId, owner }: Resource): Blocker | undefined {
  if (leaseId === "") return undefined;
  return { reason: "RESOURCE_HELD", message: `it is leased to ${owner}`, ref: `lease/${leaseId}` };
}
