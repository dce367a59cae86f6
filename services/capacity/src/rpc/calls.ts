// What every handler shares.
import type { CapacityServiceImplementation } from "@paddock/api/capacity";
import { clusterFailure, clusterUnavailable, isKubeError } from "@paddock/kube";
import { type Call, causeOf, refusalMapper } from "@paddock/runtime";
import { type Mutation, replayOf, writeOptionsOf } from "@paddock/store";
import type { Backends } from "../backends.ts";
import { type Reason, refuse, type Refused, viewStale } from "../domain/refusals.ts";
import type { Transaction } from "../domain/transaction.ts";

export type Handlers<Method extends keyof CapacityServiceImplementation> = Pick<
  CapacityServiceImplementation<Call>,
  Method
>;

export const accepted = refusalMapper<Reason>({
  ALREADY_EXISTS: "ALREADY_EXISTS",
  CANNOT_SHRINK: "FAILED_PRECONDITION",
  ETAG_MISMATCH: "ABORTED",
  LIMIT_EXCEEDED: "RESOURCE_EXHAUSTED",
  MACHINE_TYPE_NOT_FOUND: "NOT_FOUND",
  MANAGED_BY_CONFIG: "FAILED_PRECONDITION",
  MANAGED_BY_TITUS: "FAILED_PRECONDITION",
  NOT_ENOUGH_IDLE_NODES: "FAILED_PRECONDITION",
  POOL_NOT_DEFINED: "FAILED_PRECONDITION",
  POOL_NOT_FOUND: "NOT_FOUND",
  RECOVERING: "UNAVAILABLE",
  RESERVATION_NOT_FOUND: "NOT_FOUND",
  RESIZE_IN_PROGRESS: "UNAVAILABLE",
  SIZE_OUTSIDE_RULES: "FAILED_PRECONDITION",
  TARGET_FAILED: "FAILED_PRECONDITION",
  TARGET_FORBIDDEN: "PERMISSION_DENIED",
  TARGET_IN_USE: "FAILED_PRECONDITION",
  VIEW_STALE: "UNAVAILABLE",
});

/** An answer from half a list would be wrong, and not merely late. */
export function requireView({ world }: Backends): void {
  const { unready } = world;
  if (unready !== undefined) accepted(viewStale(unready));
}

/** Until the leader has read the taints, a restored store would give away nodes that are held. */
export function requireRecovered({ store }: Backends): void {
  if (!store.awaitsComparison) return;
  const message = "the store was restored, and has yet to be compared with the cluster: try again";
  accepted(refuse("RECOVERING", message));
}

/** Runs a call's decision, once for each request id, and throws if it is refused. */
export async function mutate<T>(
  backends: Backends,
  mutation: Mutation,
  decision: (tx: Transaction) => T | Refused,
): Promise<T> {
  const options = writeOptionsOf(mutation);
  return accepted<T>(await backends.store.decide(causeOf(mutation.call), decision, options));
}

/** For a call of several steps. Its result is stored after the last, so each must bear repeating. */
export async function once<T>(
  backends: Backends,
  mutation: Mutation,
  steps: () => Promise<T>,
  record?: (tx: Transaction) => void,
): Promise<T> {
  const earlier = await backends.store.replayed<T>(replayOf(mutation));
  if (earlier !== undefined) return earlier;
  const result = await steps();
  return mutate(backends, mutation, (tx) => {
    record?.(tx);
    return result;
  });
}

/** Turns the API server's failures into ours. A conflict here is a lost race, and so worth a retry. */
export function rethrow(error: unknown): never {
  if (!isKubeError(error)) throw error;
  throw error.reason === "Conflict" ? clusterUnavailable(error.message) : clusterFailure(error);
}
