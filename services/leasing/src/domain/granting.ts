import { type Cause, PADDOCK } from "@paddock/runtime/cause";
import type { Fleet } from "./fleet.ts";
import {
  type Clause,
  type HeldLease,
  type LeaseRequest,
  type Request,
  requestOf,
} from "./lease.ts";
import { LIMITS } from "./limits.ts";
import type { Holder, Resource } from "./resource.ts";
import { STATE } from "./states.ts";
import { writeResource } from "./stocking.ts";
import { termsOf } from "./terms.ts";
import type { Transaction } from "./transaction.ts";

export function newRequest(tx: Transaction, request: LeaseRequest): Request {
  return { id: tx.newLeaseId(), caller: tx.cause.caller, createdAtMs: tx.nowMs, ...request };
}

/** For the `needs` of a dynamic resource. */
export function partsRequest(parent: string, clauses: readonly Clause[]): LeaseRequest {
  return {
    source: { kind: "needs", parent },
    owner: PADDOCK.caller.name,
    clauses,
    state: STATE.free,
    heldState: STATE.leased,
    // Ahead of every caller: one that waits for a resource and for its parts' type would deadlock.
    priority: LIMITS.priority + 1,
  };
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
  /** In the past for a lease that is imported or reclaimed. */
  readonly atMs?: number;
  readonly reclaimed?: true;
  /** The one that its holder already has. */
  readonly token?: number;
}

/** The only way that a lease comes to hold resources: idle ones, or those that it was offered. */
export function grant(
  tx: Transaction,
  request: Request,
  idle: readonly Resource[],
  { cause = tx.cause, atMs = tx.nowMs, reclaimed, token }: Occasion = {},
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
    token: token ?? tx.nextNumber(),
    reclaimedAtMs: reclaimed && tx.nowMs,
    tainted: resources.some(({ holder }) => holder?.pin?.exclusive) || undefined,
    ...requestOf(request),
    ...held,
    ...termsOf(tx.fleet, request, held, reclaimed ? tx.nowMs : atMs),
  };
  tx.fleet.leases.put(lease);
  tx.emit({ entity: "lease", verb: "granted", lease, resources }, cause);
  return lease;
}

/** Grants one resource outside the queue. */
export function grantByName(
  tx: Transaction,
  resource: Resource,
  request: Pick<LeaseRequest, "source" | "owner" | "state" | "heldState"> &
    Partial<Pick<Request, "caller">>,
  { cause = tx.cause, atMs = tx.nowMs }: Occasion = {},
): HeldLease {
  const clauses = [{ type: resource.type, name: resource.name, count: 1 }];
  const asked = newRequest(tx, { clauses, priority: 0, ...request });
  const caller = request.caller ?? cause.caller;
  return grant(tx, { ...asked, caller, createdAtMs: atMs }, [resource], { cause, atMs });
}
