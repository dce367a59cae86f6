import { sameJson } from "@paddock/kube/json";
import { formatQuantity, parseQuantity, type Quantity, ResourceError } from "@paddock/resources";
import { resourceKind } from "../resources.ts";
import { AUDIT_ANNOTATION } from "../rows.ts";
import type { Hrq, Quantities, QuotaSpec } from "./objects.ts";
import { changesOwners } from "./rules.ts";

const COUNT = "count/";

export function isAudited({ metadata }: Hrq): boolean {
  return metadata.annotations?.[AUDIT_ANNOTATION] === "true";
}

/** Whether two versions of a quota would be enforced alike. */
export function sameTerms(a: Hrq, b: Hrq): boolean {
  return sameJson(a.spec ?? {}, b.spec ?? {}) && isAudited(a) === isAudited(b);
}

export function quantityProblems(hard: Quantities = {}): string[] {
  return Object.entries(hard).flatMap(([resource, limit]) => {
    const quantity = readQuantity(limit);
    return quantity instanceof ResourceError ? [`spec.hard[${resource}]: ${quantity.problem}`] : [];
  });
}

/** The quantities that can be read, by resource. */
export function readQuantities(list: Quantities = {}): Map<string, Quantity> {
  const quantities = new Map<string, Quantity>();
  for (const resource of Object.keys(list).toSorted()) {
    const quantity = readQuantity(list[resource]);
    if (!(quantity instanceof ResourceError)) quantities.set(resource, quantity);
  }
  return quantities;
}

export function sameQuantities(a: Quantities | undefined, b: Quantities | undefined): boolean {
  if (sameJson(a, b)) return true;
  const [left, right] = [readQuantities(a), readQuantities(b)];
  if (left.size !== right.size) return false;
  return [...left].every(([resource, { nanos }]) => right.get(resource)?.nanos === nanos);
}

/** Whether the change could let in something that the quota refuses now. */
export function loosens(before: Hrq, after: Hrq | undefined): boolean {
  if (!after || changesOwners(before, after)) return true;
  if (isAudited(after) && !isAudited(before)) return true;
  if (!sameJson(scopingOf(before.spec), scopingOf(after.spec))) return true;
  const limits = readQuantities(after.spec?.hard);
  return [...readQuantities(before.spec?.hard)].some(([resource, { nanos }]) => {
    const limit = limits.get(resource);
    return !limit || limit.nanos > nanos;
  });
}

/** One warning for each limit that a tighter one above makes unreachable. */
export function shadowWarnings(spec: QuotaSpec, above: readonly Hrq[]): string[] {
  const covers = (other: QuotaSpec | undefined) =>
    [scopingOf({}), scopingOf(spec)].some((scoping) => sameJson(scoping, scopingOf(other)));
  const ceilings = above
    .filter((quota) => covers(quota.spec))
    .flatMap(({ metadata, spec }) =>
      [...readQuantities(spec?.hard)].map(([resource, limit]) => ({ metadata, resource, limit })),
    )
    .toSorted((a, b) => Number(a.limit.nanos - b.limit.nanos));
  return [...readQuantities(spec.hard)].flatMap(([resource, own]) => {
    const lowest = ceilings.find((ceiling) => requested(ceiling.resource) === requested(resource));
    if (!lowest || lowest.limit.nanos >= own.nanos) return [];
    const { namespace, name } = lowest.metadata;
    return `${resource}: ${formatQuantity(own)} is above the ${formatQuantity(lowest.limit)} that "${name}" in ancestor "${namespace}" allows, which still applies`;
  });
}

/** The kinds that a quota counts by name, as `deployments.apps`. */
export function countedKinds({ hard = {} }: QuotaSpec): string[] {
  return Object.keys(hard).flatMap((key) => (key.startsWith(COUNT) ? key.slice(COUNT.length) : []));
}

/** One warning for each name that Kubernetes accepts and never charges. */
export function idleNameWarnings({ hard = {} }: QuotaSpec, served: ReadonlySet<string>): string[] {
  return Object.keys(hard)
    .toSorted()
    .flatMap((key) => {
      if (key.startsWith(COUNT)) {
        const kind = key.slice(COUNT.length);
        if (served.has(kind)) return [];
        const grouped = [...served].find((known) => known.startsWith(`${kind}.`));
        const hint = grouped
          ? `write ${COUNT}${grouped}`
          : `no namespaced resource is called "${kind}"`;
        return `${key} limits nothing: ${hint}`;
      }
      if (key.startsWith("limits.") && key.includes("/")) {
        return `${key} limits nothing: write ${key.replace("limits.", "requests.")}`;
      }
      if (resourceKind(key) !== "claim" || /(^|\.)paddock\.dev\//.test(key)) return [];
      return `${key} limits nothing but claims: for what pods request, write requests.${key}`;
    });
}

function readQuantity(input: unknown): Quantity | ResourceError {
  try {
    return parseQuantity(input);
  } catch (error) {
    if (error instanceof ResourceError) return error;
    throw error;
  }
}

function scopingOf({ scopes = [], scopeSelector }: QuotaSpec = {}): unknown {
  return [scopes.toSorted(), scopeSelector?.matchExpressions ?? []];
}

/** `cpu` and `requests.cpu` are one resource. */
function requested(resource: string): string {
  return resource.replace(/^requests\.(?=[^/]*$)/, "");
}
