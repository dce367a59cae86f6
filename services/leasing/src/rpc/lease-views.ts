import { type Lease as LeaseMessage, Resource as ResourceMessage } from "@paddock/api/leasing";
import { ApiError, type Principal } from "@paddock/runtime";
import { mayReadUserData } from "../access/holders.ts";
import type { Fleet } from "../domain/fleet.ts";
import { leaseEnded } from "../domain/holding.ts";
import type { EndedLease, Lease } from "../domain/lease.ts";
import { receiptOf } from "../domain/receipt.ts";
import { isRefused, leaseLost, leaseNotFound, type Refused } from "../domain/refusals.ts";
import { QueueReport } from "../domain/status.ts";
import type { LeasingStore } from "../store/leasing-store.ts";
import { findEnded } from "../store/ended-leases.ts";
import {
  END_REASONS,
  leaseMessage,
  resourceMessage,
  resourceWithUserData,
} from "../wire/messages.ts";
import { accepted } from "./calls.ts";

export interface ViewOptions {
  readonly withoutUserData?: boolean;
  /** Share one between the leases of one moment. */
  readonly report?: QueueReport;
}

/** A lease as callers see it. What it no longer holds shows only its name and type. */
export function viewOf(fleet: Fleet, lease: Lease, options: ViewOptions = {}): LeaseMessage {
  if (lease.phase === "waiting") {
    return leaseMessage(lease, [], (options.report ?? new QueueReport(fleet)).of(lease));
  }
  const message = options.withoutUserData ? resourceMessage : resourceWithUserData;
  const resources = (lease.resources ?? []).map(({ name, type }) => {
    const resource = lease.phase === "held" ? fleet.resources.get(name) : undefined;
    const held = resource?.holder?.leaseId === lease.id;
    return held ? message(resource) : ResourceMessage.fromPartial({ name, type });
  });
  return leaseMessage(lease, resources);
}

/** The same with a receipt, if it is held. Sealing takes time, so a renewal has none. */
export function viewWithReceipt({ fleet, seal }: LeasingStore, lease: Lease): LeaseMessage {
  const message = viewOf(fleet, lease);
  if (lease.phase === "held") message.receipt = seal.close(receiptOf(fleet, lease));
  return message;
}

/** A lease and its view, from one moment. */
export interface Viewed {
  readonly lease: Lease;
  readonly message: LeaseMessage;
}

/** Leaves out the user data unless it is the caller's to read. */
export async function shownTo(
  principal: Principal,
  { lease, message }: Viewed,
): Promise<LeaseMessage> {
  const hasAny = message.resources.some(({ userData }) => Object.keys(userData).length > 0);
  if (!hasAny || (await mayReadUserData(principal, lease))) return message;
  return { ...message, resources: message.resources.map((each) => ({ ...each, userData: {} })) };
}

/** For a lease that is no longer in memory. */
export async function endedLease(store: LeasingStore, id: string): Promise<EndedLease> {
  const { fleet } = store;
  const ended = await store.query((db) => findEnded(db, id));
  return accepted<EndedLease>(ended ?? (fleet.recovery ? leaseLost : leaseNotFound)(id));
}

/** Like `accepted`, but tells a lease that has ended from one that never was. */
export async function acceptedOnLease<T>(store: LeasingStore, outcome: T | Refused): Promise<T> {
  if (!isRefused(outcome)) return outcome;
  const { lease: id = "", end_reason: endReason } = outcome.details;
  if (outcome.reason === "LEASE_NOT_FOUND") throw endedError(await endedLease(store, id));
  if (endReason) throw endedError({ id, endReason: endReason as EndedLease["endReason"] });
  return accepted<T>(outcome);
}

export function endedError(lease: Pick<EndedLease, "id" | "endReason" | "revocation">): ApiError {
  const { id, endReason, revocation } = lease;
  const why = endReason === "revoked" ? revocation?.reason : "";
  const { message } = leaseEnded(id, endReason, why);
  const details = { lease: id, end_reason: END_REASONS[endReason] };
  return new ApiError("FAILED_PRECONDITION", "LEASE_ENDED", message, details);
}
