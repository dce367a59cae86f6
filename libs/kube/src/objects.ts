/** Kubernetes objects as they are on the wire. This module imports nothing and does no I/O. */

export interface ObjectType {
  readonly apiVersion: string;
  readonly kind: string;
}

/** A type in any of its versions. The core group is the empty string. */
export interface GroupKind {
  readonly group: string;
  readonly kind: string;
}

export interface ObjectRef extends ObjectType {
  readonly namespace?: string | undefined;
  readonly name: string;
}

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface ManagedFieldsEntry {
  manager?: string;
  operation?: string;
  apiVersion?: string;
  time?: string;
  subresource?: string;
  fieldsType?: string;
  fieldsV1?: object;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  generateName?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: ManagedFieldsEntry[];
}

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  [field: string]: unknown;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
  lastTransitionTime?: string;
}

/** A model of @kubernetes/client-node as JSON: times are strings, and `_default` is `default`. */
export type Raw<Model> = Model extends Date
  ? string
  : Model extends readonly (infer Item)[]
    ? Raw<Item>[]
    : Model extends object
      ? { [Key in keyof Model as Key extends `_${infer Name}` ? Name : Key]: Raw<Model[Key]> }
      : Model;

/** A whole object of such a model, as in `Typed<V1Pod>`. */
export type Typed<Model> = Omit<Raw<Model>, "apiVersion" | "kind" | "metadata"> &
  Pick<KubeObject, "apiVersion" | "kind" | "metadata">;

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

export function refOf({
  apiVersion,
  kind,
  metadata: { namespace, name },
}: ObjectType & { readonly metadata: ObjectMeta }): ObjectRef {
  return namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name };
}

/** `namespace/name`, or the name alone: an object's key among those of its kind. */
export function nameKey({ namespace, name }: Pick<ObjectRef, "namespace" | "name">): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** One of `status.conditions`, whatever shape the rest of the status has. */
export function conditionOf(
  { status }: { readonly metadata: ObjectMeta; readonly status?: unknown },
  type: string,
): Condition | undefined {
  const conditions = isRecord(status) ? status.conditions : undefined;
  if (!Array.isArray(conditions)) return undefined;
  return conditions.find(
    (entry: unknown): entry is Condition =>
      isRecord(entry) && entry.type === type && typeof entry.status === "string",
  );
}

/** For a Lease's or an Event's times, which the server takes only with six fractional digits. */
export function microTime(epochMs: number): string {
  return new Date(epochMs).toISOString().replace("Z", "000Z");
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
