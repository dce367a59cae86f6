// The annotations of other tools that Paddock honours, and its own.
import { annotation, dig, type JsonObject, listAt, objectAt, textAt } from "@paddock/kube/json";
import { joinId, joinKind } from "./ref.ts";

export const DEPENDS_ON = "config.kubernetes.io/depends-on";
export const SYNC_WAVE = "argocd.argoproj.io/sync-wave";
export const READY_WHEN = "paddock.dev/ready-when";
export const FAILED_WHEN = "paddock.dev/failed-when";

const SYNC_OPTIONS = "argocd.argoproj.io/sync-options";

type Marks = readonly (readonly [key: string, value: string])[];

const KEEP: Marks = [
  ["cli-utils.sigs.k8s.io/on-remove", "keep"],
  ["client.lifecycle.config.k8s.io/deletion", "detach"],
  ["kustomize.toolkit.fluxcd.io/prune", "disabled"],
  [SYNC_OPTIONS, "Prune=false"],
  [SYNC_OPTIONS, "Delete=false"],
  ["kapp.k14s.io/delete-strategy", "orphan"],
  ["helm.sh/resource-policy", "keep"],
];

const RECREATE: Marks = [
  ["kustomize.toolkit.fluxcd.io/force", "enabled"],
  ["kapp.k14s.io/update-strategy", "fallback-on-replace"],
];

/** The labels and annotations with which other tools claim an object. */
const OWNER_KEYS = [
  "applyset.kubernetes.io/part-of",
  "config.k8s.io/owning-inventory",
  "meta.helm.sh/release-name",
  "argocd.argoproj.io/tracking-id",
  "kustomize.toolkit.fluxcd.io/name",
  "kapp.k14s.io/app",
];

const IGNORED = [
  [/^kapp\.k14s\.io\/change-(rule|group)(\.|$)/, "kapp's change rules are ignored"],
  [/^argocd\.argoproj\.io\/hook$/, "Argo CD's hooks are applied as ordinary objects"],
  [/^helm\.sh\/hook$/, "Helm's hooks are applied as ordinary objects"],
] as const;

function labelOrAnnotation(object: unknown, key: string): string {
  return annotation(object, key) || textAt(object, "metadata", "labels", key);
}

/** Flux also reads its marks from labels, and Argo CD's options come as a list. */
function findMark(object: unknown, marks: Marks): string | undefined {
  const found = marks.find(([key, value]) => {
    const given = labelOrAnnotation(object, key).toLowerCase();
    return given !== "" && given.split(",").some((part) => part.trim() === value.toLowerCase());
  });
  return found?.join(": ");
}

/** The annotation that forbids deleting the object, if it has one. */
export function keepMark(object: unknown): string | undefined {
  return findMark(object, KEEP);
}

export function allowsRecreation(object: unknown): boolean {
  return findMark(object, RECREATE) !== undefined;
}

/** The claims that other tools and controllers have put on the object. */
export function ownerMarks(object: unknown): string[] {
  const marks = OWNER_KEYS.flatMap((key) => {
    const value = labelOrAnnotation(object, key);
    return value === "" ? [] : `${key}: ${value}`;
  });
  for (const owner of listAt(object, "metadata", "ownerReferences")) {
    if (dig(owner, "controller") !== true) continue;
    marks.push(`controller ${textAt(owner, "kind")} ${textAt(owner, "name")}`);
  }
  return marks;
}

/** What the object asks for that Paddock does not do. */
export function ignoredRequests(object: JsonObject): string[] {
  const keys = Object.keys(objectAt(object, "metadata", "annotations"));
  return IGNORED.flatMap(([key, warning]) => (keys.some((each) => key.test(each)) ? warning : []));
}

/** The ids that depends-on names. Undefined if it is malformed. */
export function dependsOn(object: unknown): string[] | undefined {
  const ids: string[] = [];
  for (const target of annotation(object, DEPENDS_ON).split(",")) {
    if (target.trim() === "") continue;
    const parts = /^([^/]*)\/(?:namespaces\/([^/]+)\/)?([^/]+)\/([^/]+)$/.exec(target.trim());
    if (!parts) return undefined;
    const [, group = "", namespace = "", kind = "", name = ""] = parts;
    ids.push(joinId(joinKind(group, kind), namespace, name));
  }
  return ids;
}

/** NaN if it is malformed. */
export function syncWave(object: unknown): number | undefined {
  const text = annotation(object, SYNC_WAVE).trim();
  if (text === "") return undefined;
  return /^[+-]?\d{1,9}$/.test(text) ? Number(text) + 0 : NaN;
}
