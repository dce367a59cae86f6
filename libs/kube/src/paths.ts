import { KubeError } from "./errors.ts";
import type { GroupKind, ObjectRef, ObjectType } from "./objects.ts";

/** How one version of a kind is served. */
export interface Resource extends ObjectType, GroupKind {
  readonly plural: string;
  readonly namespaced: boolean;
  readonly verbs: readonly string[];
  readonly subresources: readonly string[];
  /** The path of its API version, such as `/apis/apps/v1`. */
  readonly prefix: string;
}

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

export function versionPath(apiVersion: string): string {
  const parts = apiVersion.split("/").map((part) => segment("apiVersion", part));
  return `${parts.length === 1 ? "/api" : "/apis"}/${parts.join("/")}`;
}

/** Without a namespace, the path of every namespace's objects. */
export function collectionPath(resource: Resource, namespace: string | undefined): string {
  const scope =
    resource.namespaced && namespace ? `/namespaces/${segment("namespace", namespace)}` : "";
  return `${resource.prefix}${scope}/${resource.plural}`;
}

/** The collection in which one object lives. */
export function homePath(resource: Resource, namespace: string | undefined): string {
  if (resource.namespaced && !namespace) {
    throw new KubeError("BadRequest", `a ${resource.kind} needs a namespace`);
  }
  return collectionPath(resource, namespace);
}

export function objectPath(
  resource: Resource,
  { namespace, name = "" }: Partial<ObjectRef>,
  subresource?: string,
): string {
  const path = `${homePath(resource, namespace)}/${segment("name", name)}`;
  return subresource ? `${path}/${segment("subresource", subresource)}` : path;
}

/** Leaves out what is undefined, empty or false. */
export function queryString(query: Query): string {
  let text = "";
  for (const key in query) {
    const value = query[key];
    if (value === undefined || value === "" || value === false) continue;
    text += `${text ? "&" : "?"}${key}=${escape(key, String(value))}`;
  }
  return text;
}

// The server decodes a path before it routes, so escaping cannot make these safe.
function segment(what: string, text: string): string {
  if (/^\.{0,2}$|[/%]/.test(text)) {
    const rule = 'must not be empty, "." or "..", nor hold "/" or "%"';
    throw new KubeError("BadRequest", `the ${what} ${JSON.stringify(text)} ${rule}`);
  }
  return escape(what, text);
}

function escape(what: string, text: string): string {
  try {
    return encodeURIComponent(text);
  } catch {
    throw new KubeError("BadRequest", `the ${what} ${JSON.stringify(text)} is not valid Unicode`);
  }
}
