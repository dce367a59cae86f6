// Selectors as Kubernetes objects hold them, read into the form that `matchesSelector` takes.
import { quoted, ResourceError } from "./error.ts";
import { parseInt64, type Requirement, type Selector } from "./selector.ts";
import { fieldsOf, itemsOf, textOf } from "./shapes.ts";

/** Reads `{matchLabels, matchExpressions}`. An absent selector selects nothing: it is undefined. */
export function labelSelectorOf(value: unknown, field: string): Selector | undefined {
  if (value === undefined || value === null) return undefined;
  const { matchLabels, matchExpressions } = fieldsOf(value, field);
  return [
    ...selectorOfLabels(matchLabels, `${field}.matchLabels`),
    ...selectorOfExpressions(matchExpressions, `${field}.matchExpressions`),
  ];
}

/** Reads a map of labels that must all be equal, such as a pod's `nodeSelector`. */
export function selectorOfLabels(value: unknown, field: string): Selector {
  return Object.entries(fieldsOf(value, field)).map(([key, label]) => ({
    key,
    operator: "in",
    values: [textOf(label, `${field}[${key}]`)],
  }));
}

/** Reads a list of `{key, operator, values}`. */
export function selectorOfExpressions(value: unknown, field: string): Selector {
  return itemsOf(value, field).map((item, at) => requirementOf(item, `${field}[${at}]`));
}

function requirementOf(item: unknown, field: string): Requirement {
  const written = fieldsOf(item, field);
  const key = textOf(written.key, `${field}.key`);
  if (key === "") throw new ResourceError(`${field}.key`, "must not be empty");
  const values = itemsOf(written.values, `${field}.values`).map((value, at) =>
    textOf(value, `${field}.values[${at}]`),
  );
  const badValues = (problem: string) =>
    new ResourceError(`${field}.values`, `${problem} for ${String(written.operator)}`);

  switch (written.operator) {
    case "In":
    case "NotIn": {
      if (values.length === 0) throw badValues("must not be empty");
      const operator = written.operator === "In" ? "in" : "notin";
      return { key, operator, values: [...new Set(values)].sort() };
    }
    case "Exists":
    case "DoesNotExist":
      if (values.length > 0) throw badValues("must be empty");
      return { key, operator: written.operator === "Exists" ? "exists" : "absent" };
    case "Gt":
    case "Lt": {
      const bound = values.length === 1 ? parseInt64(values.join()) : undefined;
      if (bound === undefined) throw badValues("must be one whole number");
      return { key, operator: written.operator === "Gt" ? ">" : "<", bound };
    }
    default:
      throw new ResourceError(
        `${field}.operator`,
        `${quoted(written.operator)} is not one of In, NotIn, Exists, DoesNotExist, Gt and Lt`,
      );
  }
}
