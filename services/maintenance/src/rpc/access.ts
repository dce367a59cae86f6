// What a call must get past, beyond the permission that its RPC declares.
import { ApiError, type Call, causeOf, requireIdentity } from "@paddock/runtime";
import type { Actor } from "../domain/requests/actor.ts";
import type { MaintenanceStore } from "../store/maintenance-store.ts";

export const RECOVERING = "the restored state has not been checked against the cluster yet";

/** Until then, a node that the store calls drained may be running pods again. */
export async function requireRecovered(store: MaintenanceStore): Promise<void> {
  if (!store.core.recovery || !(await store.isRecovering())) return;
  throw new ApiError("UNAVAILABLE", "RECOVERING", `${RECOVERING}: try again in a moment`);
}

/** For a call that changes a request. */
export async function actorOf(store: MaintenanceStore, call: Call): Promise<Actor> {
  requireIdentity(call);
  await requireRecovered(store);
  return { ...causeOf(call), manages: await call.may({ resource: "requests", verb: "manage" }) };
}
