import type { Labels } from "../checks/types.ts";
import type { NodeEdit, Trigger } from "./types.ts";

/** A Node's metadata during a pass. An edit replaces a member and never changes what it held. */
export interface NodeDraft {
  labels: Labels;
  annotations: Labels;
  finalizers: readonly string[];
}

/** An edit that changes nothing leaves every member as the same object. */
export function applyEdit(draft: NodeDraft, edit: NodeEdit): void {
  switch (edit.kind) {
    case "label":
      draft.labels = withValue(draft.labels, edit.key, edit.value);
      break;
    case "annotation":
      draft.annotations = withValue(draft.annotations, edit.key, edit.value);
      break;
    case "finalizer":
      if (draft.finalizers.includes(edit.key) !== edit.remove) break;
      draft.finalizers = edit.remove
        ? draft.finalizers.filter((key) => key !== edit.key)
        : [...draft.finalizers, edit.key];
  }
}

/** Whether the chain takes the node out of service, and so needs a slot. */
export function cordons(chain: readonly Trigger[]): boolean {
  return chain.some(({ action }) => action.kind === "cordon" || action.kind === "drain");
}

/** Whether a patch, as JSON, could change a Node's cordon behind the back of every budget. */
export function bypassesSlots(target: { apiVersion: string; kind: string }, json: string): boolean {
  if (target.apiVersion !== "v1" || target.kind !== "Node") return false;
  return /"unschedulable":|"(?:path|from)":"\/spec(?:\/unschedulable)?"/.test(json);
}

export const USE_EVICTION =
  "would cordon or uncordon outside every budget: use the eviction trigger";

function withValue(values: Labels, key: string, value: string | undefined): Labels {
  if ((Object.hasOwn(values, key) ? values[key] : undefined) === value) return values;
  const others = Object.entries(values).filter(([other]) => other !== key);
  return Object.fromEntries(value === undefined ? others : [...others, [key, value]]);
}
