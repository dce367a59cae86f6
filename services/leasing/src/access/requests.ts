// What a request needs beyond leases:create.
import { ApiError, isAnonymous, isLocal, type Principal } from "@paddock/runtime";
import type { LeaseRequest } from "../domain/lease.ts";
import { notOwner } from "../domain/reach.ts";
import { STATE } from "../domain/states.ts";
import type { LeasingStore } from "../store/leasing-store.ts";
import { reachOf } from "./holders.ts";

export async function authorizeRequest(
  principal: Principal,
  store: LeasingStore,
  { state, priority, namespace }: Pick<LeaseRequest, "state" | "priority" | "namespace">,
): Promise<void> {
  if (isLocal(principal.caller)) return;
  if (namespace !== undefined) await authorizeCharge(principal, namespace);
  if (priority > 0 && !isAnonymous(principal.caller)) {
    await principal.require({ resource: "leases", verb: "prioritize" });
  }
  if (state !== STATE.free) await authorizeState(principal, store, state);
}

export function authorizeCharge(principal: Principal, namespace: string): Promise<void> {
  return principal.require({ resource: "leases", verb: "charge", namespace });
}

/** What is not free still has its last holder's traces, or is out of use on purpose. */
async function authorizeState(
  principal: Principal,
  store: LeasingStore,
  state: string,
): Promise<void> {
  // Mason leaves a resource's parts in a state named after it, for its holder to take.
  const onParent = await store.read((fleet) => {
    const parent = fleet.resources.get(state);
    return parent?.origin === "dynamic" ? fleet.leaseOn(parent) : undefined;
  });
  if (onParent && reachOf(principal.caller)(onParent)) return;
  if (!isAnonymous(principal.caller)) {
    await principal.require({ resource: "states", verb: "acquire", name: state });
  } else if (onParent) {
    const { message } = notOwner(onParent.id);
    throw new ApiError("PERMISSION_DENIED", "NOT_OWNER", message);
  }
}
