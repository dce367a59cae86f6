import type { CallOptions, KubeClient, KubeObject } from "@paddock/kube";
import { dig, sameJson, textAt } from "@paddock/kube/json";
import type { Blocker } from "@paddock/runtime/cause";
import { isForeign, LEASE_TAINT, pinBlocker, TAINTED_BY } from "../domain/pins.ts";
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
    const { holder, installation } = await store.read((registry) => ({
      holder: registry.exclusivePinOn(id)?.pin?.holder,
      installation: registry.installation.id,
    }));
    const wanted = holder ? [{ key: LEASE_TAINT, value: holder, effect: "NoSchedule" }] : [];
    const others = taintsOn(node).filter((taint) => textAt(taint, "key") !== LEASE_TAINT);
    const present = taintsOn(node).filter((taint) => !others.includes(taint));
    const foreign = present.length > 0 && isForeign(installation, node.metadata.annotations);
    const right = sameJson(present, wanted);
    // Another installation's taint is touched only to take over a holder that has moved here.
    if (foreign ? !right : right) return undefined;
    return {
      metadata: { annotations: { [TAINTED_BY]: holder ? installation : null } },
      spec: { taints: [...others, ...wanted] },
    };
  };
  return patchNode(client, name, plan, options);
}

/** Taints the pin's node, and then says why it cannot be its holder's own, if it cannot. */
export async function tryToTake(
  backends: Backends,
  { node: name, nodeUid, holder }: Pin,
  options: CallOptions,
): Promise<Blocker | undefined> {
  const node = await syncLeaseTaint(backends, name, options);
  if (node?.metadata.uid !== nodeUid) return pinBlocker("NODE_NOT_FOUND", name);
  const isOthers = (taint: unknown): boolean =>
    textAt(taint, "key") === LEASE_TAINT && textAt(taint, "value") !== holder;
  if (taintsOn(node).some(isOthers)) return pinBlocker("NODE_PINNED", name);
  if (dig(node, "spec", "unschedulable") === true) return pinBlocker("NODE_UNSCHEDULABLE", name);
  const idle = await isIdleNow(backends.client, node, options);
  return idle ? undefined : pinBlocker("NODE_IN_USE", name);
}
