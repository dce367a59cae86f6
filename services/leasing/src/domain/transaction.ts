import type { Cause } from "@paddock/runtime/cause";
import type { Fleet } from "./fleet.ts";
import type { EndedLease, Grant, Lease } from "./lease.ts";
import type { DynamicType, Resource } from "./resource.ts";

export type LeaseVerb =
  | "queued"
  | "granted"
  | "updated"
  | "noticed"
  | "revoking"
  | "released"
  | "expired"
  | "revoked"
  | "cancelled";

export type FleetEvent =
  | { entity: "lease"; verb: LeaseVerb; lease: Lease; resources: readonly Resource[] }
  | {
      entity: "resource";
      verb: "created" | "updated" | "quarantined" | "deleted";
      resource: Resource;
    }
  | { entity: "dynamic_type"; verb: "created" | "updated" | "deleted"; dynamicType: DynamicType }
  | { entity: "fleet"; verb: "paused" | "resumed" | "recovering" | "recovered" };

export interface Timing {
  /** How long a request keeps its place after its caller was last seen. */
  readonly requestTtlMs: number;
  /** How long holders get to renew after an outage, if their TTL is no shorter. */
  readonly graceMs: number;
}

/** One decision's view of the world, and all that it may do beyond changing the fleet. */
export interface Transaction {
  readonly fleet: Fleet;
  readonly nowMs: number;
  readonly timing: Timing;
  readonly cause: Cause;
  /** Types whose resources or waiters changed, for `settle`. Undefined stands for every type. */
  readonly stirred: Set<string | undefined>;
  /** Types that lost a resource or a label, so that a waiter may now be hopeless. */
  readonly shrunk: Set<string>;

  /** Greater than any number given before the last event. Emit one before asking again. */
  nextNumber(): number;
  newLeaseId(): string;
  newResourceName(type: string): string;
  emit(event: FleetEvent, cause?: Cause): void;
  /** Records an ended lease or, given `part`, the end of its hold on some of its resources. */
  archive(lease: EndedLease, part?: Grant["resources"]): void;
  /** Tells the store that what its backup lacked has been made up for. */
  finishRecovery(): void;
}
