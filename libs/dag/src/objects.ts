import { groupOf, isRecord } from "@paddock/kube/objects";
import { GraphError } from "./errors.ts";

/**
 * What most objects have in common. All of it is optional, so that the models of
 * `@kubernetes/client-node` fit, but a write needs `apiVersion`, `kind` and `metadata.name`.
 */
export interface KubernetesObject {
  apiVersion?: string;
  kind?: string;
  metadata?: {
    name?: string;
    namespace?: string;
    uid?: string;
    resourceVersion?: string;
    generation?: number;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    finalizers?: string[];
    deletionTimestamp?: string | Date | null;
    ownerReferences?: readonly { apiVersion: string; kind: string; name: string; uid: string }[];
  };
  spec?: unknown;
  status?: unknown;
}

/** `Kind.group/namespace/name`, less the parts that are empty. It is the same in every version. */
export function keyOf(object: KubernetesObject): string {
  const type = typeOf(object);
  const { name, namespace } = object.metadata ?? {};
  if (!isText(name)) throw new GraphError("INVALID_OBJECT", `a ${type} has no metadata.name`);
  return namespace ? `${type}/${namespace}/${name}` : `${type}/${name}`;
}

/** `Kind.group`, or `Kind` alone in the core group. */
export function typeOf(object: KubernetesObject): string {
  if (!isRecord(object)) throw new GraphError("INVALID_OBJECT", "the object is missing");
  const { apiVersion, kind } = object;
  if (!isText(apiVersion) || !isText(kind)) {
    const name = fieldOf(object.metadata, "name");
    const which = isText(name) ? `the object ${JSON.stringify(name)}` : "an object";
    throw new GraphError("INVALID_OBJECT", `${which} needs both an apiVersion and a kind`);
  }
  const group = groupOf(apiVersion);
  return group === "" ? kind : `${kind}.${group}`;
}

export function fieldOf(value: unknown, key: string): unknown {
  return isRecord(value) ? value[key] : undefined;
}

function isText(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}
