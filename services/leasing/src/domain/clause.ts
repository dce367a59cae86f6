import { matchesSelector, parseSelector, type Selector, SelectorError } from "@paddock/resources";
import type { Clause } from "./lease.ts";
import type { DynamicType, Resource } from "./resource.ts";

/** All that a clause asks of a resource. */
export type Candidate = Pick<Resource, "name" | "type" | "labels">;

const parsed = new WeakMap<Clause, Selector>();

export function selectorOf(clause: Clause): Selector {
  if (clause.selector === undefined) return [];
  let selector = parsed.get(clause);
  if (!selector) {
    const result = parseSelector(clause.selector);
    if (result instanceof SelectorError) throw new Error(`a stored selector: ${result.message}`);
    parsed.set(clause, (selector = result));
  }
  return selector;
}

export function matches(clause: Clause, { name, type, labels }: Candidate): boolean {
  return (
    (clause.name ?? name) === name &&
    (clause.type ?? type) === type &&
    matchesSelector(selectorOf(clause), labels)
  );
}

/** Whether a new resource of the type would match. */
export function suits({ name: type, lifeCycle }: DynamicType, clause: Clause): boolean {
  return matches(clause, { name: "", type, labels: lifeCycle.labels });
}

/** Equal for clauses that match the same resources. */
export function clauseKey({ type = "", selector = "", name = "" }: Clause): string {
  return `${type}\n${selector}\n${name}`;
}

export function describeClause({ type, selector, name, count }: Clause): string {
  if (name !== undefined) return `"${name}"`;
  const ofType = type === undefined ? "" : ` of type "${type}"`;
  return `${count}${ofType}${selector === undefined ? "" : ` with labels "${selector}"`}`;
}
