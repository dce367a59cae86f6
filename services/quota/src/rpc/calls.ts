// What every handler shares.
import type { QuotaServiceImplementation } from "@paddock/api/quota";
import { clusterFailure, isKubeError, type KubeClient } from "@paddock/kube";
import { ResourceError } from "@paddock/resources";
import { type Call, type Clock, invalidField, refusalMapper } from "@paddock/runtime";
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

export interface Backends {
  readonly store: QuotaStore;
  readonly cluster: KubeClient;
  readonly clock: Clock;
  readonly counters: Counters;
  readonly rules: Rules;
}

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
    throw clusterFailure(error);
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
