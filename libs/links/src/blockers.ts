import type { Blocker } from "@paddock/api/common";
import { messageOf } from "@paddock/runtime";
import type { NeighbourName } from "./settings.ts";

export function unavailable(name: NeighbourName, error: unknown): Blocker {
  const message = `the ${name} service cannot answer: ${messageOf(error)}`;
  return { reason: `${name.toUpperCase()}_UNAVAILABLE`, message, ref: `service/${name}` };
}

export function notLinked(name: NeighbourName): Blocker {
  const message = `this needs the ${name} service: serve it in the same process, or give --${name}-server`;
  return { reason: `${name.toUpperCase()}_NOT_LINKED`, message, ref: `service/${name}` };
}
