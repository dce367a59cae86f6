import { dnsLabelProblem } from "@paddock/resources";
import { conflict, type Denial, forbidden, invalid } from "./denial.ts";
import type { Forest } from "./forest.ts";
import { ANCHOR_FINALIZER, HNC_GROUP, HOLDER_LABEL } from "./names.ts";
import type { AnchorState, Namespace } from "./objects.ts";
import { isTerminating, ownerOf } from "./rules.ts";

export type AnchorStep =
  | { readonly kind: "wait" }
  | { readonly kind: "create-namespace" }
  | { readonly kind: "delete-namespace" }
  | { readonly kind: "record"; readonly state: AnchorState; readonly finalized: boolean };

const WAIT: AnchorStep = { kind: "wait" };

function anchorState(forest: Forest, holder: string, name: string): AnchorState {
  const { excluded } = forest.rules;
  if (excluded.has(holder) || excluded.has(name) || dnsLabelProblem(name)) return "Forbidden";
  const namespace = forest.namespace(name);
  if (!namespace) return "Missing";
  return ownerOf(namespace) === holder ? "Ok" : "Conflict";
}

/** The next thing to do for an anchor. `finalized` says whether it is to hold our finalizer. */
export function anchorStep(forest: Forest, holder: string, name: string): AnchorStep {
  const anchor = forest.anchor(holder, name);
  if (!anchor) return WAIT;
  const state = anchorState(forest, holder, name);
  const held = anchor.metadata.finalizers?.includes(ANCHOR_FINALIZER) ?? false;
  if (isTerminating(anchor)) {
    if (!held) return WAIT;
    if (state === "Ok" && isTerminating(forest.namespace(name))) return WAIT;
    if (state === "Ok" && goesWithAnchor(forest, holder, name)) return { kind: "delete-namespace" };
    return { kind: "record", state, finalized: false };
  }
  if (state === "Missing") {
    const parent = forest.namespace(holder);
    // The parent's deletion is checked only once it has this label.
    const guarded = parent?.metadata.labels?.[HOLDER_LABEL] !== undefined;
    return guarded && !isTerminating(parent) ? { kind: "create-namespace" } : WAIT;
  }
  const finalized = state !== "Forbidden";
  const recorded = anchor.status?.status === state && held === finalized;
  return recorded ? WAIT : { kind: "record", state, finalized };
}

export function checkNewAnchor(forest: Forest, holder: string, name: string): Denial | undefined {
  const problem = dnsLabelProblem(name);
  if (problem) {
    const why = `metadata.name: Invalid value: "${name}": not a valid namespace name: ${problem}`;
    return invalid("metadata.name", [why]);
  }
  const state = anchorState(forest, holder, name);
  if (state === "Forbidden") {
    const why = `cannot create a subnamespace using the unmanaged namespace name "${name}"`;
    return forbidden(subject(name), why);
  }
  if (state !== "Conflict") return undefined;
  return conflict(subject(name), "cannot create a subnamespace using an existing namespace");
}

export function checkAnchorDeletion(
  forest: Forest,
  holder: string,
  name: string,
): Denial | undefined {
  // Refusing would leave the parent terminating for ever. The subnamespace is spared instead.
  if (isTerminating(forest.namespace(holder))) return undefined;
  if (anchorState(forest, holder, name) !== "Ok") return undefined;
  if (goesWithAnchor(forest, holder, name)) return undefined;
  const why = `subnamespace ${name} is not a leaf and doesn't allow cascading deletion: set allowCascadingDeletion, or make it a leaf first`;
  return forbidden(subject(name), why);
}

export function checkNamespaceDeletion(forest: Forest, namespace: Namespace): Denial | undefined {
  const { name } = namespace.metadata;
  // The namespace controller deletes it once more when it is empty.
  if (isTerminating(namespace)) return undefined;
  const about = { resource: "namespaces", name };
  const owner = ownerOf(namespace);
  const anchor = owner === undefined ? undefined : forest.anchor(owner, name);
  if (anchor && !isTerminating(anchor)) {
    const why = `is a subnamespace. Please delete the anchor from the parent namespace ${owner} to delete the subnamespace`;
    return forbidden(about, why);
  }
  const holdsOne = [...forest.anchorsIn(name)].some((child) => {
    const state = anchorState(forest, name, child);
    if (state === "Missing") return !isTerminating(forest.anchor(name, child));
    return state === "Ok" && !isTerminating(forest.namespace(child));
  });
  if (!holdsOne || forest.allowsCascadingDeletion(name)) return undefined;
  return forbidden(
    about,
    "contains subnamespaces: remove them first, or set allowCascadingDeletion",
  );
}

function goesWithAnchor(forest: Forest, holder: string, name: string): boolean {
  if (forest.allowsCascadingDeletion(name)) return true;
  const isLeaf = [...forest.childrenOf(name)].every((child) =>
    isTerminating(forest.namespace(child)),
  );
  return isLeaf && !isTerminating(forest.namespace(holder));
}

function subject(name: string) {
  return { resource: `subnamespaceanchors.${HNC_GROUP}`, name };
}
