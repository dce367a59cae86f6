// How a call is turned away before any handler has seen it.
import { ApiError } from "../errors.ts";
import type { GroupPermission } from "./authority.ts";

/** What an overloaded listener has run out of. */
export type Limit = "calls" | "streams" | "bytes" | "unauthenticated";

export const OVERLOADED = "OVERLOADED";
export const CREDENTIALS_EXPIRED = "CREDENTIALS_EXPIRED";

export function overloaded(limit: Limit): ApiError {
  const message = "the server is overloaded: wait a moment and try again";
  return new ApiError("RESOURCE_EXHAUSTED", "OVERLOADED", message, { limit });
}

export function tooLarge(problem: string): ApiError {
  return new ApiError("INVALID_ARGUMENT", "REQUEST_TOO_LARGE", `the request ${problem}`);
}

export function malformed(): ApiError {
  return new ApiError(
    "INVALID_ARGUMENT",
    "MALFORMED_REQUEST",
    "the request is not a message of this method's type, or holds an integer beyond 2^53",
  );
}

export function noCredentials(): ApiError {
  const message = "this server needs a token or a client certificate";
  return new ApiError("UNAUTHENTICATED", "NO_CREDENTIALS", message);
}

export function badCredentials(problem: string): ApiError {
  return new ApiError("UNAUTHENTICATED", "BAD_CREDENTIALS", problem);
}

/** UNAVAILABLE, so that a client whose credentials have been rotated connects again by itself. */
export function credentialsExpired(): ApiError {
  const message = "these credentials are no longer good: connect again with the current ones";
  return new ApiError("UNAVAILABLE", "CREDENTIALS_EXPIRED", message);
}

export function permissionDenied(user: string, permission: GroupPermission): ApiError {
  const { group, resource, verb, namespace, name } = permission;
  const what = `${verb} ${resource}.${group}${name ? ` ${JSON.stringify(name)}` : ""}`;
  const where = namespace ? ` in namespace ${namespace}` : "";
  return new ApiError(
    "PERMISSION_DENIED",
    "PERMISSION_DENIED",
    `${user} may not ${what}${where}: ask for a role that allows it`,
    { user, group, resource, verb, ...(namespace && { namespace }), ...(name && { name }) },
  );
}

export function relayedToLocal(): ApiError {
  return foreignOrigin(
    "this service has no authentication, so it serves no console that has, or that is off loopback: " +
      "add --auth-kubernetes or --auth-token-file to it",
  );
}

export function foreignOrigin(problem: string): ApiError {
  return new ApiError("PERMISSION_DENIED", "FOREIGN_ORIGIN", problem);
}
