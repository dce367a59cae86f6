// Pod affinity terms and spread constraints, read from a pod's manifest.
import {
  fieldsOf,
  formatSelector,
  itemsOf,
  labelSelectorOf,
  matchesSelector,
  type Requirement,
  ResourceError,
  type Selector,
  textOf,
} from "@paddock/resources";
import type { Labels, PodTemplate } from "../records.ts";

/** Some pods, and the node label whose values divide the cluster into their domains. */
export interface Term {
  /** Equal for terms that mean the same. */
  readonly id: string;
  readonly topologyKey: string;
  /** Undefined selects no pod. */
  readonly selector: Selector | undefined;
  readonly namespaces: readonly string[];
  readonly namespaceSelector: Selector | undefined;
  /** The labels whose values it takes from the pod that has it. */
  readonly labelKeys: readonly string[];
}

export interface Spread {
  readonly term: Term;
  readonly maxSkew: number;
  readonly minDomains: number;
  readonly honorsAffinity: boolean;
  readonly honorsTaints: boolean;
}

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

export function affinityTermsOf(pod: PodTemplate, kind: "podAffinity" | "podAntiAffinity"): Term[] {
  const path = `spec.affinity.${kind}`;
  const written = fieldsOf(pod.constraints.affinity?.[kind], path)[REQUIRED];
  return itemsOf(written, `${path}.${REQUIRED}`).map((item, at) =>
    termOf(pod, item, `${path}.${REQUIRED}[${at}]`),
  );
}

/** Those that can refuse a node: `ScheduleAnyway` only ranks them. */
export function spreadsOf(pod: PodTemplate): Spread[] {
  return (pod.constraints.topologySpreadConstraints ?? []).flatMap((item, at) => {
    const path = `spec.topologySpreadConstraints[${at}]`;
    const written = fieldsOf(item, path);
    const choice = (name: string, ...allowed: [string, string]): string => {
      const value = textOf(written[name], `${path}.${name}`) || allowed[0];
      if (allowed.includes(value)) return value;
      throw new ResourceError(`${path}.${name}`, `must be ${allowed.join(" or ")}`);
    };
    if (choice("whenUnsatisfiable", "DoNotSchedule", "ScheduleAnyway") !== "DoNotSchedule")
      return [];
    return {
      term: termOf(pod, item, path),
      maxSkew: positive(written.maxSkew, `${path}.maxSkew`),
      minDomains: positive(written.minDomains ?? 1, `${path}.minDomains`),
      honorsAffinity: choice("nodeAffinityPolicy", "Honor", "Ignore") === "Honor",
      honorsTaints: choice("nodeTaintsPolicy", "Ignore", "Honor") === "Honor",
    };
  });
}

export function selects(
  term: Term,
  pod: PodTemplate,
  labelsOfNamespace: (name: string) => Labels,
): boolean {
  const { selector, namespaces, namespaceSelector } = term;
  if (!selector) return false;
  if (namespaces.includes(pod.namespace)) return matchesSelector(selector, pod.labels);
  if (!namespaceSelector || !matchesSelector(selector, pod.labels)) return false;
  return matchesSelector(namespaceSelector, labelsOfNamespace(pod.namespace));
}

function termOf(pod: PodTemplate, item: unknown, path: string): Term {
  const written = fieldsOf(item, path);
  const texts = (name: string): string[] =>
    itemsOf(written[name], `${path}.${name}`).map((text) => textOf(text, `${path}.${name}`));
  const topologyKey = textOf(written.topologyKey, `${path}.topologyKey`);
  if (topologyKey === "") throw new ResourceError(`${path}.topologyKey`, "must not be empty");

  // The API server has merged these into a stored pod's selector, but not into a template's.
  const [same, different] = [texts("matchLabelKeys"), texts("mismatchLabelKeys")];
  const selector = labelSelectorOf(written.labelSelector, `${path}.labelSelector`)?.concat(
    requirementsFrom(pod.labels, same, "in"),
    requirementsFrom(pod.labels, different, "notin"),
  );
  const namespaceSelector = labelSelectorOf(written.namespaceSelector, `${path}.namespaceSelector`);
  const listed = texts("namespaces");
  const namespaces = listed.length > 0 || namespaceSelector ? listed : [pod.namespace];
  const selectors = [selector, namespaceSelector].map((each) => each && formatSelector(each));
  const id = JSON.stringify([topologyKey, namespaces, selectors]);
  const labelKeys = [...same, ...different];
  return { id, topologyKey, selector, namespaces, namespaceSelector, labelKeys };
}

function requirementsFrom(labels: Labels, keys: string[], operator: "in" | "notin"): Requirement[] {
  return keys.flatMap((key) => {
    const value = labelOf(labels, key);
    return value === undefined ? [] : { key, operator, values: [value] };
  });
}

/** `constructor` is a valid label key, so inherited members must not count. */
export function labelOf(labels: Labels, key: string): string | undefined {
  const value: unknown = labels[key];
  return typeof value === "string" ? value : undefined;
}

function positive(value: unknown, field: string): number {
  if (typeof value === "number" && Number.isInteger(value) && value > 0) return value;
  throw new ResourceError(field, "must be a whole number above zero");
}
