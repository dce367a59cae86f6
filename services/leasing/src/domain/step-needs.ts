import type { Fleet } from "./fleet.ts";
import type { Resource } from "./resource.ts";
import { STATE } from "./states.ts";

/** Whether an idle resource in this state could have a step to run. */
export function mayNeedStep(fleet: Fleet, { type, state, node, setUp }: Resource): boolean {
  if (state !== STATE.dirty && state !== STATE.toBeDeleted) return false;
  const { clean, setup, teardown } = fleet.policy(type);
  if (node && setUp) return state === STATE.dirty && clean !== undefined;
  return (state === STATE.dirty ? (clean ?? setup) : teardown) !== undefined;
}
