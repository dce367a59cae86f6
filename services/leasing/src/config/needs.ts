import { type Field, quote } from "@paddock/documents";
import { sizeProblem } from "@paddock/runtime/limits";
import { LIMITS } from "../domain/limits.ts";
import { readCount, readWord, required } from "./values.ts";

/** How many resources of one type go into each resource of another. */
export interface Need {
  readonly type: string;
  readonly count: number;
  readonly field: Field;
}

export function readNeeds(field: Field): Need[] {
  const needs = field.entries().flatMap(([key, value]) => {
    const type = readWord(required(key));
    const count = readCount(required(value));
    return type && count !== undefined ? [{ type, count, field: value }] : [];
  });
  // A resource's needs are taken as one lease.
  const total = needs.reduce((sum, need) => sum + need.count, 0);
  const problem =
    sizeProblem(needs.length, LIMITS.clausesPerLease, "entries") ??
    sizeProblem(total, LIMITS.resourcesPerLease, "resources in all");
  if (problem) field.error(problem);
  return needs;
}

/** A count of 0 needs nothing, and is left out. */
export function countsOf(needs: readonly Need[]): Record<string, number> {
  return Object.fromEntries(needs.flatMap(({ type, count }) => (count > 0 ? [[type, count]] : [])));
}

/** What the checks need to know of an entry. */
interface Part {
  readonly size: number;
  readonly needs: readonly Need[];
}

/** Every dynamic type must be able to reach its max-count at the same time. */
export function checkNeeds(types: ReadonlyMap<string, readonly Part[]>): void {
  const demand = new Map<string, { total: number; field: Field }>();
  for (const [name, parts] of types) {
    for (const { size, needs } of parts) {
      for (const { type, count, field } of needs) {
        if (type === name) field.error("a type cannot need itself");
        else if (!types.has(type)) field.error(`no entry has the type ${quote(type)}`);
        else demand.set(type, { total: (demand.get(type)?.total ?? 0) + count * size, field });
      }
    }
  }
  for (const [type, { total, field }] of demand) {
    const size = types.get(type)?.reduce((sum, part) => sum + part.size, 0) ?? 0;
    if (total <= size) continue;
    field.error(`needs add up to ${total} at max-count, but ${quote(type)} has only ${size}`);
  }
  checkCycles(types);
}

const LONGEST_CYCLE_SHOWN = 8;

/** Depth first, on a stack of its own, since a chain may be as long as the file. */
function checkCycles(types: ReadonlyMap<string, readonly Part[]>): void {
  const seen = new Set<string>();
  const path: { type: string; rest: Iterator<Need, undefined> }[] = [];
  const depths = new Map<string, number>();
  const enter = (type: string): void => {
    if (seen.has(type)) return;
    seen.add(type);
    depths.set(type, path.length);
    const needs = types.get(type)?.flatMap((part) => part.needs) ?? [];
    path.push({ type, rest: needs.values() });
  };

  for (const root of types.keys()) {
    enter(root);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const need = step.rest.next().value;
      const depth = need && depths.get(need.type);
      if (!need) {
        depths.delete(step.type);
        path.pop();
      } else if (depth === undefined) {
        enter(need.type);
      } else if (need.type !== step.type) {
        const shown = path.slice(depth, depth + LONGEST_CYCLE_SHOWN).map(({ type }) => quote(type));
        if (path.length - depth > shown.length) shown.push("…");
        need.field.error(`needs form a cycle: ${[...shown, quote(need.type)].join(" needs ")}`);
      }
    }
  }
}
