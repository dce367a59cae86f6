import { type HeldLease, type LeaseRequest, type Request, requestOf, type Cause } from "./lease.ts";
import type { Resource } from "./resource.ts";
import { writeResource } from "./stocking.ts";
import { termsOf } from "./terms.ts";
import type { Transaction } from "./transaction.ts";

export function newRequest(tx: Transaction, request: LeaseRequest): Request {
  return { id: tx.newLeaseId(), caller: tx.cause.caller, createdAtMs: tx.nowMs, ...request };
}

/** The only way that a resource gets a holder. `atMs` is in the past for an imported lease. */
export function grant(
  tx: Transaction,
  request: Request,
  idle: readonly Resource[],
  { cause = tx.cause, atMs = tx.nowMs }: { cause?: Cause; atMs?: number } = {},
): HeldLease {
  const { id: leaseId, owner, state: takenFrom, source } = request;
  const holder = {
    leaseId,
    owner,
    takenFrom,
    partOf: source.kind === "needs" ? source.parent : undefined,
  };
  const resources = idle.map((resource) => {
    if (resource.holder || tx.fleet.resources.get(resource.name) !== resource) {
      throw new Error(`resource ${resource.name} was about to be granted twice`);
    }
    return writeResource(tx, resource, { holder, state: request.heldState, updatedAtMs: atMs });
  });
  const held = { resources: idle.map(({ name, type }) => ({ name, type })), grantedAtMs: atMs };
  const lease: HeldLease = {
    phase: "held",
    ...requestOf(request),
    token: tx.nextNumber(),
    ...held,
    ...termsOf(tx.fleet, request, held, atMs),
  };
  tx.fleet.leases.put(lease);
  tx.emit({ entity: "lease", verb: "granted", lease, resources }, cause);
  return lease;
}

/** Grants one resource outside the queue. */
export function grantByName(
  tx: Transaction,
  resource: Resource,
  request: Pick<LeaseRequest, "source" | "owner" | "state" | "heldState">,
  atMs = tx.nowMs,
): HeldLease {
  const clauses = [{ type: resource.type, name: resource.name, count: 1 }];
  const asked = { ...newRequest(tx, { clauses, priority: 0, ...request }), createdAtMs: atMs };
  return grant(tx, asked, [resource], { atMs });
}
