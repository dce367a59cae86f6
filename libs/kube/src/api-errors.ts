// The cluster's failures, as a service's callers hear of them.
import { ApiError } from "@paddock/runtime/errors";
import type { KubeError } from "./errors.ts";

export function clusterUnavailable(problem: string, details?: Record<string, string>): ApiError {
  const message = `cannot use the cluster: ${problem}`;
  return new ApiError("UNAVAILABLE", "CLUSTER_UNAVAILABLE", message, details);
}

/** A refusal keeps the API server's words, which say what to change. */
export function clusterFailure({ transient, message, reason }: KubeError): ApiError {
  const details = { cause: reason };
  return transient
    ? clusterUnavailable(message, details)
    : new ApiError("FAILED_PRECONDITION", "CLUSTER_REFUSED", message, details);
}
