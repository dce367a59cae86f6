import { GraphError } from "./errors.ts";
import { fieldOf, type KubernetesObject, typeOf } from "./objects.ts";
import { scheme as defaultScheme, type Scheme } from "./scheme.ts";

export function isDeleting(object: KubernetesObject): boolean {
  return Boolean(object.metadata?.deletionTimestamp);
}

/**
 * Whether the object's controller has yet to see its latest spec. With no `observedGeneration` the
 * answer depends on the type, so this throws for a custom one that is not in the scheme.
 */
export function isUpdating(object: KubernetesObject, scheme: Scheme = defaultScheme): boolean {
  const generation = object.metadata?.generation ?? 0;
  const observed = fieldOf(object.status, "observedGeneration");
  if (typeof observed === "number") return observed !== generation;

  const type = typeOf(object);
  const info = scheme.get({ apiVersion: object.apiVersion ?? "", kind: object.kind ?? "" });
  if (info) return info.observesGeneration && generation !== 0;
  const problem = `cannot tell whether ${type} has status.observedGeneration`;
  throw new GraphError("UNKNOWN_TYPE", `${problem}: say so with scheme.add()`);
}

/** Neither deleting nor updating: only its status is left to keep up. */
export function isStatusUpdating(object: KubernetesObject, scheme?: Scheme): boolean {
  return !isDeleting(object) && !isUpdating(object, scheme);
}

export function isPaused(object: KubernetesObject): boolean {
  return fieldOf(object.spec, "paused") === true;
}

/** Whether `object` refers to this very `owner`: not to a namesake, elsewhere or since deleted. */
export function isOwnerOf(owner: KubernetesObject, object: KubernetesObject): boolean {
  const { name, namespace, uid } = owner.metadata ?? {};
  if (!uid || (namespace && namespace !== object.metadata?.namespace)) return false;
  return (object.metadata?.ownerReferences ?? []).some(
    (reference) =>
      reference.uid === uid && reference.name === name && typeOf(reference) === typeOf(owner),
  );
}
