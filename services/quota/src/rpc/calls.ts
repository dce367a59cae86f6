// What every handler shares.
import type { QuotaServiceImplementation } from "@paddock/api/quota";
import { isKubeError, type KubeClient } from "@paddock/kube";
import { ResourceError } from "@paddock/resources";
import { ApiError, type Call, type Clock, invalidField, refusalMapper } from "@paddock/runtime";
import type { Position } from "@paddock/store";
import type { Rules } from "../domain/hierarchy/rules.ts";
import type { Ledger } from "../domain/ledger.ts";
import { namespaceNotFound, type Reason, type Refused, UNSYNCED } from "../domain/refusals.ts";
import type { Counters } from "../metrics.ts";
import type { QuotaStore } from "../store/quota-store.ts";

export type Handlers<Method extends keyof QuotaServiceImplementation> = Pick<
  QuotaServiceImplementation<Call>,
  Method
>;

export interface Parts {
  readonly store: QuotaStore;
  readonly cluster: KubeClient;
  readonly clock: Clock;
  readonly counters: Counters;
  readonly rules: Rules;
}

/** An error travels in trailers, which many clients cap at 8 KiB. */
const LONGEST_MESSAGE = 1500;

export const accepted = refusalMapper<Reason>({
  NOT_OWNER: "PERMISSION_DENIED",
  NAMESPACE_NOT_FOUND: "NOT_FOUND",
  NOT_SYNCED: "UNAVAILABLE",
  QUOTA_NOT_FOUND: "NOT_FOUND",
});

/** Answers from a ledger that is known to reflect the cluster. */
export async function look<T>(
  store: QuotaStore,
  answer: (ledger: Ledger, position: Position) => T | Refused,
): Promise<T> {
  return accepted<T>(
    await store.read((ledger, position) => (ledger.synced ? answer(ledger, position) : UNSYNCED)),
  );
}

/** Turns the cluster's failures into the API's. */
export async function inCluster<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!isKubeError(error)) throw error;
    if (error.reason === "NotFound" && error.subject?.kind === "namespaces") {
      return accepted<T>(namespaceNotFound(error.subject.name));
    }
    const message = error.message.slice(0, LONGEST_MESSAGE);
    const details = { cause: error.reason };
    throw error.transient
      ? new ApiError("UNAVAILABLE", "CLUSTER_UNAVAILABLE", message, details)
      : new ApiError("FAILED_PRECONDITION", "CLUSTER_REFUSED", message, details);
  }
}

/** Reads one field of a request, and blames it for what cannot be read. */
export function inField<T>(field: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof ResourceError ? invalidField(field, error.message) : error;
  }
}
