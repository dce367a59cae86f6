import type { ObjectType } from "@paddock/kube/objects";
import { GraphError } from "./errors.ts";
import { keyOf, type KubernetesObject, typeOf } from "./objects.ts";

export interface ListQuery extends ObjectType {
  /** Undefined for every namespace, when the root has none. */
  readonly namespace: string | undefined;
  /** An object must have all of these. */
  readonly labels: Readonly<Record<string, string>>;
}

/** Where a snapshot comes from: a client, an informer's cache, or a test's array. */
export interface Reader<T extends KubernetesObject = KubernetesObject> {
  /** Undefined if the cluster does not serve the type. */
  list(query: ListQuery): Promise<Iterable<T> | undefined> | Iterable<T> | undefined;
}

export interface SnapshotType extends ObjectType {
  /** Skip it if the cluster does not serve it. */
  readonly optional?: boolean;
}

/**
 * The objects of some types that have certain labels in the root's namespace, by {@link keyOf}.
 * Anyone can set a label, so ask `isOwnerOf` before deleting one. A failed list fails the whole.
 */
export async function readSnapshot<T extends KubernetesObject>(
  reader: Reader<T>,
  root: KubernetesObject,
  labels: Readonly<Record<string, string>>,
  types: readonly SnapshotType[],
): Promise<Map<string, T>> {
  const namespace = root.metadata?.namespace || undefined;
  const lists = types.map(async ({ apiVersion, kind, optional }) => {
    const objects = await reader.list({ apiVersion, kind, namespace, labels });
    if (!objects && !optional) {
      const type = typeOf({ apiVersion, kind });
      throw new GraphError("UNKNOWN_TYPE", `the cluster does not serve ${type} in ${apiVersion}`);
    }
    // The items of a built-in type's list come without these two.
    return [...(objects ?? [])].map((object): T => ({ ...object, apiVersion, kind }));
  });
  return new Map((await Promise.all(lists)).flat().map((object) => [keyOf(object), object]));
}
