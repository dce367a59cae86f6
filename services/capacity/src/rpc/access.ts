// The service scales and taints with its own account, so this is about whose word it does that on.
import type { ScaleTarget } from "@paddock/capacity-model";
import { isAllowed, type ResourceAttributes } from "@paddock/kube";
import { type Call, isLocal } from "@paddock/runtime";
import type { Backends } from "../backends.ts";
import { refuse } from "../domain/refusals.ts";
import { kindOf, targetRef } from "../domain/targets.ts";
import { accepted, rethrow } from "./calls.ts";

/** Throws unless the cluster would let the caller do to a target what the service then will. */
export async function requireMayScale(
  { client }: Backends,
  { caller, signal, trace }: Call,
  target: ScaleTarget,
): Promise<void> {
  if (isLocal(caller)) return;
  const {
    group,
    plural: resource,
    namespaced,
  } = await client.discovery.resolve(target, signal).catch(rethrow);
  const namespace = namespaced ? target.namespace : undefined;
  const patch = { verb: "patch", group, resource, namespace, name: target.name };
  // Titus removes whichever nodes are tainted for it, and the pool's selector chooses those.
  const needs: ResourceAttributes[] =
    kindOf(target) === "titus"
      ? [patch, { verb: "patch", group: "", resource: "nodes" }]
      : [{ ...patch, subresource: "scale" }];
  const identity = { user: caller.name, groups: [...caller.groups, "system:authenticated"] };
  for (const need of needs) {
    if (await isAllowed(client, identity, need, { signal, trace }).catch(rethrow)) continue;
    const what = [need.resource, need.subresource].filter(Boolean).join("/");
    const message = `${caller.name} may not define a pool that scales ${targetRef(target)}: that needs patch on ${what} in the cluster`;
    accepted(refuse("TARGET_FORBIDDEN", message));
  }
}
