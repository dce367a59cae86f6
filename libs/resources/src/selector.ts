/** A Kubernetes label selector: all of its requirements must hold, so none selects everything. */
export type Selector = readonly Requirement[];

/** `a=b` is `in` with one value, and `a!=b` is `notin`. Values are sorted and distinct. */
export type Requirement =
  | { readonly key: string; readonly operator: "in" | "notin"; readonly values: readonly string[] }
  | { readonly key: string; readonly operator: "exists" | "absent" }
  | { readonly key: string; readonly operator: "<" | ">"; readonly bound: bigint };

export function matchesSelector(
  selector: Selector,
  labels: Readonly<Record<string, string>>,
): boolean {
  for (const requirement of selector) {
    const value = Object.hasOwn(labels, requirement.key) ? labels[requirement.key] : undefined;
    if (!holds(requirement, value)) return false;
  }
  return true;
}

function holds(requirement: Requirement, value: string | undefined): boolean {
  if (value === undefined) {
    return requirement.operator === "absent" || requirement.operator === "notin";
  }
  switch (requirement.operator) {
    case "in":
      return requirement.values.includes(value);
    case "notin":
      return !requirement.values.includes(value);
    case "exists":
      return true;
    case "absent":
      return false;
    case "<":
      return (parseInt64(value) ?? requirement.bound) < requirement.bound;
    case ">":
      return (parseInt64(value) ?? requirement.bound) > requirement.bound;
  }
}

/** A label value as a number. Label values cannot start with a sign. */
export function parseInt64(value: string): bigint | undefined {
  if (!/^\d+$/.test(value)) return undefined;
  const number = BigInt(value);
  return number < 2n ** 63n ? number : undefined;
}

/** One text for a selector, whatever its spacing, order, repeats and spelling of operators. */
export function formatSelector(selector: Selector): string {
  return [...new Set(selector.map(formatRequirement))].sort().join(",");
}

function formatRequirement(requirement: Requirement): string {
  const { key } = requirement;
  switch (requirement.operator) {
    case "in":
    case "notin": {
      const { operator, values } = requirement;
      if (values.length > 1) return `${key} ${operator} (${values.join(",")})`;
      return `${key}${operator === "in" ? "=" : "!="}${values.join()}`;
    }
    case "exists":
      return key;
    case "absent":
      return `!${key}`;
    case "<":
    case ">":
      return `${key}${requirement.operator}${requirement.bound}`;
  }
}
