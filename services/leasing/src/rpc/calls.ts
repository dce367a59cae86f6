// What every handler shares.
import type { LeasingServiceImplementation } from "@paddock/api/leasing";
import type { ConfigFile } from "@paddock/documents";
import { type Call, causeOf, type Clock, refusalMapper } from "@paddock/runtime";
import { type Mutation, writeOptionsOf } from "@paddock/store";
import { asHolder } from "../access/holders.ts";
import type { FleetConfig } from "../domain/config.ts";
import type { Reach } from "../domain/reach.ts";
import type { Reason, Refused } from "../domain/refusals.ts";
import type { Transaction } from "../domain/transaction.ts";
import type { DecisionOptions, LeasingStore } from "../store/leasing-store.ts";
import type { LeaseFeed } from "./lease-feed.ts";

export type Handlers<Method extends keyof LeasingServiceImplementation> = Pick<
  LeasingServiceImplementation<Call>,
  Method
>;

export interface Backends {
  readonly store: LeasingStore;
  readonly config: ConfigFile<FleetConfig>;
  readonly feed: LeaseFeed;
  readonly clock: Clock;
}

export const accepted = refusalMapper<Reason>({
  ALREADY_EXISTS: "ALREADY_EXISTS",
  ETAG_MISMATCH: "ABORTED",
  IMPORT_CONFLICT: "FAILED_PRECONDITION",
  INVALID_FIELD: "INVALID_ARGUMENT",
  LEASE_ENDED: "FAILED_PRECONDITION",
  LEASE_NOT_FOUND: "NOT_FOUND",
  LEASE_NOT_HELD: "FAILED_PRECONDITION",
  LIMIT_EXCEEDED: "RESOURCE_EXHAUSTED",
  MANAGED_BY_CONFIG: "FAILED_PRECONDITION",
  MANAGED_BY_PADDOCK: "FAILED_PRECONDITION",
  NAMESPACE_REQUIRED: "INVALID_ARGUMENT",
  NOT_OWNER: "PERMISSION_DENIED",
  NOT_QUARANTINED: "FAILED_PRECONDITION",
  OWNER_MISMATCH: "FAILED_PRECONDITION",
  QUEUE_FULL: "RESOURCE_EXHAUSTED",
  RECLAIM_REFUSED: "FAILED_PRECONDITION",
  RECOVERING: "UNAVAILABLE",
  RESOURCE_HELD: "FAILED_PRECONDITION",
  RESOURCE_NOT_FOUND: "NOT_FOUND",
  RESOURCES_BUSY: "FAILED_PRECONDITION",
  STANDBY: "UNAVAILABLE",
  STATE_MISMATCH: "FAILED_PRECONDITION",
  TTL_TOO_LONG: "INVALID_ARGUMENT",
  TYPE_NOT_FOUND: "NOT_FOUND",
  UNSATISFIABLE: "FAILED_PRECONDITION",
});

/**
 * Runs a call's decision, once for each request id, and throws if it is refused. One that finds a
 * lease out of its reach runs again if the caller manages leases.
 */
export async function mutate<T>(
  store: LeasingStore,
  { request, call }: Mutation,
  decision: (tx: Transaction, reach: Reach) => T | Refused,
  { onStandby }: Pick<DecisionOptions, "onStandby"> = {},
): Promise<T> {
  const options = { ...writeOptionsOf({ request, call }), onStandby };
  const attempt = (reach: Reach): Promise<T | Refused> =>
    store.decide(causeOf(call), (tx) => decision(tx, reach), options);
  return accepted<T>(await asHolder(call, attempt));
}
