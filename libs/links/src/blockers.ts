import type { Blocker } from "@paddock/api/common";
import { PaddockError } from "@paddock/client";
import { messageOf } from "@paddock/runtime";
import type { NeighbourName } from "./settings.ts";

/** TLS that cannot be set up counts too: it is just as much the operator's to mend. */
export function refusesCredentials(error: unknown): boolean {
  const code = error instanceof PaddockError && error.code;
  return code === "UNAUTHENTICATED" || code === "PERMISSION_DENIED";
}

/** Why a call to a neighbour failed. */
export function unavailable(name: NeighbourName, error: unknown): Blocker {
  if (refusesCredentials(error)) {
    const message = `the ${name} service cannot be called with this service's credentials: ${messageOf(error)}`;
    return { reason: `${name.toUpperCase()}_REFUSED_CREDENTIALS`, message, ref: `service/${name}` };
  }
  const message = `the ${name} service cannot answer: ${messageOf(error)}`;
  return { reason: `${name.toUpperCase()}_UNAVAILABLE`, message, ref: `service/${name}` };
}

export function notLinked(name: NeighbourName): Blocker {
  const message = `this needs the ${name} service: serve it in the same process, or give --${name}-server`;
  return { reason: `${name.toUpperCase()}_NOT_LINKED`, message, ref: `service/${name}` };
}
