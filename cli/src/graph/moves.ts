import { type Bundle, keyOf } from "@paddock/bundles";
import { type GraphClient, pages } from "@paddock/client";
import { collect, PAGE_SIZE, unlessMissing } from "@paddock/client/calls";
import { groupOf } from "@paddock/kube/objects";
import { UsageError } from "@paddock/runtime/errors";
import { printable } from "../shared/output.ts";
import type { SetFlags } from "./request.ts";

/** Without this, forgetting `-n` once would copy a set to `default` and prune the original. */
export async function refuseUnaskedMove(
  graph: GraphClient,
  { name, namespace }: SetFlags,
  { places, defaulted }: Bundle,
): Promise<void> {
  if (name === undefined || namespace !== undefined || defaulted.size === 0) return;
  const all = pages(graph.listSetObjects, { name, pageSize: PAGE_SIZE });
  const inventory = (await unlessMissing(collect(all, (page) => page.objects))) ?? [];
  // An object that was never written has nothing to lose.
  const held = inventory.flatMap(({ object, uid }) =>
    object?.namespace && uid ? [{ ...object, group: groupOf(object.apiVersion) }] : [],
  );
  const heldKeys = new Set(held.map(keyOf));
  const moved = held.find((object) => {
    const twin = keyOf({ ...object, namespace: "default" });
    return defaulted.has(twin) && !heldKeys.has(twin) && !places.has(keyOf(object));
  });
  if (!moved) return;
  const problem = `with no -n, ${moved.kind} ${moved.name} would be deleted from ${moved.namespace} and created in default`;
  throw new UsageError(
    printable(`${problem}: pass -n ${moved.namespace}, or -n default to move it`),
  );
}
