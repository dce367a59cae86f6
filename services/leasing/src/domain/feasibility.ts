import { type Candidate, describeClause, matches } from "./clause.ts";
import type { Fleet } from "./fleet.ts";
import type { Clause } from "./lease.ts";
import { Matching } from "./matching.ts";
import { refuse, type Refused } from "./refusals.ts";
import type { Resource } from "./resource.ts";

/** Refuses a request that could not be met even if every resource were free. */
export function whyNever(fleet: Fleet, clauses: readonly Clause[]): Refused | undefined {
  const names = new Set(clauses.flatMap(({ name }) => name ?? []));
  const named = [...names].flatMap((name) => fleet.resources.get(name) ?? []);
  const matching = new Matching((clause) => everPossible(fleet, clause, named));
  for (const clause of clauses) {
    const found = matching.seat(clause).length;
    if (found === clause.count) continue;
    const shared = clauses.length > 1 ? " for it beside the other clauses" : "";
    return refuse(
      "UNSATISFIABLE",
      `the request can never be met: it asks for ${describeClause(clause)}, and the fleet has ` +
        `${found === 0 ? "none" : `only ${found}`}${shared}; ask for less, or add resources`,
    );
  }
  return undefined;
}

/** A dynamic type counts as the most resources that it may have, less those asked for by name. */
function* everPossible(fleet: Fleet, clause: Clause, named: Resource[]): Generator<Candidate> {
  if (clause.name === undefined) {
    for (const { name: type, lifeCycle, removing } of fleet.dynamicTypes.values()) {
      const { labels, maxCount } = lifeCycle;
      if (removing || !matches(clause, { name: "", type, labels })) continue;
      const taken = named.filter((each) => each.type === type && each.origin === "dynamic");
      for (let index = taken.length; index < maxCount; index++)
        yield { name: `${type}#${index}`, type, labels };
    }
  }
  for (const resource of fleet.matching(clause)) {
    if (!resource.leaving && (resource.origin !== "dynamic" || clause.name)) yield resource;
  }
}
