import { groupOf, type ObjectRef, type ObjectType } from "@paddock/kube/objects";

export interface Ref extends ObjectRef {
  /** Empty for an object that has none. */
  readonly namespace: string;
}

export const NAMESPACE = "Namespace";
export const SECRET = "Secret";
export const CRD = "CustomResourceDefinition.apiextensions.k8s.io";

export function joinKind(group: string, kind: string): string {
  return group === "" ? kind : `${kind}.${group}`;
}

/** `Deployment.apps`. It has no version, since every version serves the same objects. */
export function kindOf({ apiVersion, kind }: ObjectType): string {
  return joinKind(groupOf(apiVersion), kind);
}

export function joinId(kind: string, namespace: string, name: string): string {
  return namespace === "" ? `${kind}/${name}` : `${kind}/${namespace}/${name}`;
}

export function namespaceId({ namespace }: Ref): string {
  return joinId(NAMESPACE, "", namespace);
}

/** `Deployment.apps/shop/web`: an object's identity. */
export function idOf(ref: Ref): string {
  return joinId(kindOf(ref), ref.namespace, ref.name);
}
