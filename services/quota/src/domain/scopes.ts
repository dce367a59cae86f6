import type { QuotaSpec, ScopeExpression } from "./hierarchy/objects.ts";
import { resourceKind } from "./resources.ts";
import type { Scoping } from "./rows.ts";

export interface PodTraits {
  readonly terminating: boolean;
  readonly bestEffort: boolean;
  readonly crossNamespaceAffinity: boolean;
  readonly priorityClass: string;
}

const PRIORITY = "PriorityClass=";

const SCOPES = new Map<string, (traits: readonly string[], term: ScopeExpression) => boolean>([
  ["Terminating", (traits) => traits.includes("Terminating")],
  ["NotTerminating", (traits) => !traits.includes("Terminating")],
  ["BestEffort", (traits) => traits.includes("BestEffort")],
  ["NotBestEffort", (traits) => !traits.includes("BestEffort")],
  ["CrossNamespacePodAffinity", (traits) => traits.includes("CrossNamespacePodAffinity")],
  ["PriorityClass", matchesPriority],
]);

/** Pods with the same text match the same scopes, so their usage can be summed ahead of time. */
export function formatTraits(pod: PodTraits): string {
  return [
    pod.terminating && "Terminating",
    pod.bestEffort && "BestEffort",
    pod.crossNamespaceAffinity && "CrossNamespacePodAffinity",
    pod.priorityClass && PRIORITY + pod.priorityClass,
  ]
    .filter(Boolean)
    .join(",");
}

export function isScoped({ scopes, scopeSelector }: Scoping): boolean {
  return scopes.length > 0 || scopeSelector.length > 0;
}

/** Whether a quota counts what has these traits. What is not a pod has none. */
export function inScope(scoping: Scoping, traits: string | undefined): boolean {
  if (!isScoped(scoping)) return true;
  if (traits === undefined) return false;
  const listed = traits.split(",");
  return termsOf(scoping).every((term) => SCOPES.get(term.scopeName)?.(listed, term));
}

export function scopingOf({ scopes = [], scopeSelector }: QuotaSpec): Scoping {
  return { scopes, scopeSelector: scopeSelector?.matchExpressions ?? [] };
}

/** What a ResourceQuota would accept, but here would limit nothing. */
export function scopingProblems(spec: QuotaSpec): string[] {
  const scoping = scopingOf(spec);
  if (!isScoped(scoping)) return [];
  const known = [...SCOPES.keys()].join(", ");
  return [
    ...termsOf(scoping)
      .filter(({ scopeName }) => !SCOPES.has(scopeName))
      .map(({ scopeName }) => `scope ${JSON.stringify(scopeName)} is not one of ${known}`),
    ...Object.keys(spec.hard ?? {})
      .filter((resource) => resourceKind(resource) !== "pod")
      .map((resource) => `spec.hard[${resource}]: a scoped quota counts only what pods hold`),
  ];
}

function termsOf({ scopes, scopeSelector }: Scoping): ScopeExpression[] {
  return [...scopes.map((scopeName) => ({ scopeName, operator: "Exists" })), ...scopeSelector];
}

function matchesPriority(traits: readonly string[], { operator, values = [] }: ScopeExpression) {
  const name = traits.find((trait) => trait.startsWith(PRIORITY))?.slice(PRIORITY.length);
  const listed = name !== undefined && values.includes(name);
  if (operator === "In") return listed;
  if (operator === "NotIn") return !listed;
  return (operator === "DoesNotExist") === (name === undefined);
}
