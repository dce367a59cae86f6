import type { Cause } from "@paddock/runtime/cause";
import { refuse, type Refused } from "./refusals.ts";
import type { Request } from "./request.ts";

/** Whoever steers or works a request. */
export interface Actor extends Cause {
  /** May do so to anyone's. */
  readonly manages: boolean;
}

/** It goes by the caller who made the request, since anyone can name any owner. */
export function refuseStranger({ id, caller }: Request, actor: Actor): Refused | undefined {
  if (actor.manages || actor.caller.name === caller.name) return undefined;
  const message = `request ${id} was made by ${caller.name}: ${actor.caller.name} needs requests:manage to change it`;
  return refuse("NOT_OWNER", message, { request: id });
}
