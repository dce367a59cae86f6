import { selectorOfExpressions, selectorOfLabels } from "./selector-objects.ts";
import { matchesSelector, type Selector } from "./selector.ts";
import { fieldsOf, itemsOf } from "./shapes.ts";

export interface NodeIdentity {
  readonly name: string;
  readonly labels: Readonly<Record<string, string>>;
}

/** Both selectors must hold. `fields` sees one field, `metadata.name`. */
export interface NodeTerm {
  readonly labels: Selector;
  readonly fields: Selector;
}

/** The nodes that a pod may run on. Preferences are left out, since they bar none. */
export interface NodeAffinity {
  readonly nodeSelector: Selector;
  /** Any one must hold. Undefined if the pod has no required affinity. */
  readonly terms: readonly NodeTerm[] | undefined;
}

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

/** Reads a pod spec's `nodeSelector` and required node affinity. */
export function nodeAffinityOf(podSpec: unknown): NodeAffinity {
  const spec = fieldsOf(podSpec, "spec");
  const nodeSelector = selectorOfLabels(spec.nodeSelector, "spec.nodeSelector");
  const { nodeAffinity } = fieldsOf(spec.affinity, "spec.affinity");
  const required = fieldsOf(nodeAffinity, "spec.affinity.nodeAffinity")[REQUIRED];
  if (required === undefined || required === null) return { nodeSelector, terms: undefined };

  const path = `spec.affinity.nodeAffinity.${REQUIRED}`;
  const written = itemsOf(fieldsOf(required, path).nodeSelectorTerms, `${path}.nodeSelectorTerms`);
  const terms = written.map((item, at) => {
    const field = `${path}.nodeSelectorTerms[${at}]`;
    const { matchExpressions, matchFields } = fieldsOf(item, field);
    return {
      labels: selectorOfExpressions(matchExpressions, `${field}.matchExpressions`),
      fields: selectorOfExpressions(matchFields, `${field}.matchFields`),
    };
  });
  // Unlike an empty label selector, an empty term selects nothing.
  return {
    nodeSelector,
    terms: terms.filter((term) => term.labels.length + term.fields.length > 0),
  };
}

export function matchesNodeAffinity(affinity: NodeAffinity, node: NodeIdentity): boolean {
  if (!matchesSelector(affinity.nodeSelector, node.labels)) return false;
  return affinity.terms?.some((term) => matchesNodeTerm(term, node)) ?? true;
}

function matchesNodeTerm({ labels, fields }: NodeTerm, node: NodeIdentity): boolean {
  return (
    matchesSelector(labels, node.labels) &&
    (fields.length === 0 || matchesSelector(fields, { "metadata.name": node.name }))
  );
}
