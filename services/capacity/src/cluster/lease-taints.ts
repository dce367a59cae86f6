import type { CallOptions, KubeClient, KubeObject } from "@paddock/kube";
import { dig, sameJson, textAt } from "@paddock/kube/json";
import type { Blocker } from "@paddock/runtime/cause";
import { LEASE_TAINT, pinBlocker } from "../domain/pins.ts";
import type { Pin } from "../domain/rows.ts";
import type { CapacityStore } from "../store/capacity-store.ts";
import { isIdleNow, patchNode, taintsOn } from "./nodes.ts";

interface Backends {
  readonly client: KubeClient;
  readonly store: CapacityStore;
}

/**
 * Gives a node the taint of its exclusive pin, or none. The store is read after the node, so a
 * write that is out of date either fails or shows up as a change, which the leader then corrects.
 */
export function syncLeaseTaint(
  { client, store }: Backends,
  name: string,
  options: CallOptions,
): Promise<KubeObject | undefined> {
  const plan = async (node: KubeObject) => {
    const id = { name, uid: node.metadata.uid ?? "" };
    const holder = await store.readRows((registry) => registry.exclusivePinOn(id)?.pin?.holder);
    const wanted = holder ? [{ key: LEASE_TAINT, value: holder, effect: "NoSchedule" }] : [];
    const others = taintsOn(node).filter((taint) => textAt(taint, "key") !== LEASE_TAINT);
    const present = taintsOn(node).filter((taint) => !others.includes(taint));
    return sameJson(present, wanted) ? undefined : { spec: { taints: [...others, ...wanted] } };
  };
  return patchNode(client, name, plan, options);
}

/** Taints the pin's node, and then says why it cannot be its holder's own, if it cannot. */
export async function tryToTake(
  backends: Backends,
  { node: name, nodeUid }: Pin,
  options: CallOptions,
): Promise<Blocker | undefined> {
  const node = await syncLeaseTaint(backends, name, options);
  if (node?.metadata.uid !== nodeUid) return pinBlocker("NODE_NOT_FOUND", name);
  if (dig(node, "spec", "unschedulable") === true) return pinBlocker("NODE_UNSCHEDULABLE", name);
  const idle = await isIdleNow(backends.client, node, options);
  return idle ? undefined : pinBlocker("NODE_IN_USE", name);
}
