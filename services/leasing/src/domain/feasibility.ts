import { type Candidate, describeClause, matches } from "./clause.ts";
import type { Fleet } from "./fleet.ts";
import type { Clause } from "./lease.ts";
import { Matching } from "./matching.ts";
import { refuse, type Refused } from "./refusals.ts";

/** Refuses a request that could not be met even if every resource were free. */
export function whyNever(fleet: Fleet, clauses: readonly Clause[]): Refused | undefined {
  const matching = new Matching((clause) => everPossible(fleet, clause));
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

/** A dynamic type counts as the most resources that it may have, whichever exist now. */
function* everPossible(fleet: Fleet, clause: Clause): Generator<Candidate> {
  if (clause.name === undefined) {
    for (const { name: type, lifeCycle, removing } of fleet.dynamicTypes.values()) {
      const { labels, maxCount } = lifeCycle;
      if (removing || !matches(clause, { name: "", type, labels })) continue;
      for (let index = 0; index < maxCount; index++)
        yield { name: `${type}#${index}`, type, labels };
    }
  }
  for (const resource of fleet.matching(clause)) {
    if (!resource.leaving && (resource.origin !== "dynamic" || clause.name)) yield resource;
  }
}
