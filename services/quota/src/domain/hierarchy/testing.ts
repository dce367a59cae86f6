import { Forest } from "./forest.ts";
import { ANCHOR_FINALIZER, SUBNAMESPACE_ANNOTATION } from "./names.ts";
import type { Anchor, ConfigurationSpec, Namespace } from "./objects.ts";
import { type Choices, rulesOf } from "./rules.ts";

export const DELETED = { deletionTimestamp: "2026-01-01T00:00:00Z" };

export function namespace(name: string, metadata: Partial<Namespace["metadata"]> = {}): Namespace {
  return { metadata: { name, ...metadata } };
}

export function subnamespace(name: string, owner: string, metadata = {}): Namespace {
  return namespace(name, { annotations: { [SUBNAMESPACE_ANNOTATION]: owner }, ...metadata });
}

export function anchor(name: string, metadata = {}): Anchor {
  return {
    metadata: { name, finalizers: [ANCHOR_FINALIZER], ...metadata },
    status: { status: "Ok" },
  };
}

export function configure(forest: Forest, name: string, spec: ConfigurationSpec): string[] {
  return forest.setConfiguration(name, { metadata: { name: "hierarchy" }, spec });
}

/** From words such as `org`, `team<org` (a child) and `dev<<team` (a subnamespace). */
export function forestOf(words: string, choices?: Choices): Forest {
  const forest = new Forest(rulesOf(choices));
  for (const word of words.split(" ")) {
    const [name = "", parent] = word.split(/<+/);
    const anchored = parent && word.includes("<<");
    forest.setNamespace(name, anchored ? subnamespace(name, parent) : namespace(name));
    if (anchored) forest.setAnchor(parent, name, anchor(name));
    else if (parent) configure(forest, name, { parent });
  }
  return forest;
}
