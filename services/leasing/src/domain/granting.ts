import type { Cause } from "@paddock/runtime/cause";
import type { Fleet } from "./fleet.ts";
import { type HeldLease, type LeaseRequest, type Request, requestOf } from "./lease.ts";
import type { Holder, Resource } from "./resource.ts";
import { STATE } from "./states.ts";
import { writeResource } from "./stocking.ts";
import { termsOf } from "./terms.ts";
import type { Transaction } from "./transaction.ts";

export function newRequest(tx: Transaction, request: LeaseRequest): Request {
  return { id: tx.newLeaseId(), caller: tx.cause.caller, createdAtMs: tx.nowMs, ...request };
}

export function holderOf(fleet: Fleet, request: Request, resource: Resource): Holder {
  const { id: leaseId, owner, state: takenFrom, source } = request;
  const partOf = source.kind === "needs" ? source.parent : undefined;
  if (!resource.node) return { leaseId, owner, takenFrom, partOf };
  // Whoever cleans or repairs a node takes it as it is.
  const forUse = takenFrom === STATE.free && source.kind !== "claim";
  const exclusive = forUse && (fleet.policy(resource.type).exclusive ?? true);
  const pin = { name: `${resource.name}/${leaseId}/${resource.version}`, exclusive };
  return { leaseId, owner, takenFrom, partOf, pin };
}

interface Occasion {
  readonly cause?: Cause;
  /** In the past for an imported lease. */
  readonly atMs?: number;
}

/** The only way that a lease comes to hold resources: idle ones, or those that it was offered. */
export function grant(
  tx: Transaction,
  request: Request,
  idle: readonly Resource[],
  { cause = tx.cause, atMs = tx.nowMs }: Occasion = {},
): HeldLease {
  const resources = idle.map((resource) => {
    const holder = resource.holder ?? holderOf(tx.fleet, request, resource);
    if (holder.leaseId !== request.id || tx.fleet.resources.get(resource.name) !== resource) {
      throw new Error(`resource ${resource.name} was about to be granted twice`);
    }
    return writeResource(tx, resource, { holder, state: request.heldState, updatedAtMs: atMs });
  });
  const held = { resources: idle.map(({ name, type }) => ({ name, type })), grantedAtMs: atMs };
  const lease: HeldLease = {
    phase: "held",
    ...requestOf(request),
    token: tx.nextNumber(),
    tainted: resources.some(({ holder }) => holder?.pin?.exclusive) || undefined,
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
  { cause = tx.cause, atMs = tx.nowMs }: Occasion = {},
): HeldLease {
  const clauses = [{ type: resource.type, name: resource.name, count: 1 }];
  const asked = newRequest(tx, { clauses, priority: 0, ...request });
  return grant(tx, { ...asked, caller: cause.caller, createdAtMs: atMs }, [resource], {
    cause,
    atMs,
  });
}
