import { type Blocker, type Lease, type Paddock, pages, type Resource } from "@paddock/client";
import { ageOf, describeEnd, describeResources, describeWant } from "../lease/describe.ts";
import { PAGE_SIZE, unlessMissing } from "../shared/calls.ts";
import type { Finding } from "./chain.ts";

export async function lookAtLease({ leasing }: Paddock, id: string): Promise<Finding | undefined> {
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
  const told = notice ? `; it was told that ${describeWant(notice)}` : "";
  const summary = `of ${owner} has held ${what} for ${ageOf(lease.grantTime)}${told}`;
  return { summary, blockers: await blockersOfOwn(leasing, lease) };
}

/** A user's lease ends when its holder likes. One of Paddock's waits for its step, or its claim. */
async function blockersOfOwn(
  leasing: Paddock["leasing"],
  { id, owner, source, resources }: Lease,
): Promise<Blocker[]> {
  if (source !== "LEASE_SOURCE_CLAIM") return resources.flatMap(({ blocker }) => blocker ?? []);
  for await (const { claims } of pages(leasing.listClaims, { owner, pageSize: PAGE_SIZE })) {
    const claim = claims.find(({ leaseId }) => leaseId === id);
    if (claim) return [{ reason: "CLAIMED", message: claim.reason, ref: claim.ref }];
  }
  return [];
}

export async function lookAtResource(
  { leasing }: Paddock,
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
