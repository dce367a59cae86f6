import { type Candidate, describeClause, suits } from "./clause.ts";
import { newNodeOf, suitsNewNode } from "./demand.ts";
import type { Fleet } from "./fleet.ts";
import type { Clause } from "./lease.ts";
import { LIMITS } from "./limits.ts";
import { Matching } from "./matching.ts";
import type { Line } from "./queue.ts";
import { refuse, type Refused } from "./refusals.ts";
import { STATE } from "./states.ts";

/** Refuses a request that could not be met even if every resource were free. */
export function whyNever(fleet: Fleet, clauses: readonly Clause[]): Refused | undefined {
  const short = shortfall(fleet, clauses, new Set());
  if (!short) return undefined;
  const { clause, found } = short;
  const shared = clauses.length > 1 ? " for it beside the other clauses" : "";
  return refuse(
    "UNSATISFIABLE",
    `the request can never be met: it asks for ${describeClause(clause)}, and the fleet has ` +
      `${found === 0 ? "none" : `only ${found}`}${shared}; ask for less, or add resources`,
  );
}

const stalled = new WeakMap<readonly Clause[], { makeUp: number; answer: boolean }>();

/** Whether a request cannot be met without resources that are out of service. */
export function isStalled(
  fleet: Fleet,
  { state, clauses }: Pick<Line, "state" | "clauses">,
): boolean {
  const { outOfService, makeUp } = fleet;
  if (outOfService.size === 0 || state === STATE.quarantined) return false;
  let known = stalled.get(clauses);
  if (known?.makeUp !== makeUp) {
    known = { makeUp, answer: shortfall(fleet, clauses, outOfService) !== undefined };
    stalled.set(clauses, known);
  }
  return known.answer;
}

/** The first clause that the whole fleet, less the resources named in `without`, falls short of. */
function shortfall(
  fleet: Fleet,
  clauses: readonly Clause[],
  without: ReadonlySet<string>,
): { clause: Clause; found: number } | undefined {
  const spokenFor = [...new Set([...without, ...clauses.flatMap(({ name }) => name ?? [])])]
    .flatMap((name) => fleet.resources.get(name) ?? [])
    .filter(({ origin }) => origin === "dynamic");

  // A dynamic type counts as the most resources that it may have, whichever exist now.
  function* everPossible(clause: Clause): Generator<Candidate> {
    for (const dynamicType of fleet.dynamicTypes.values()) {
      const { name: type, lifeCycle, removing } = dynamicType;
      if (removing || !suits(dynamicType, clause) || !fleet.reaches(clause, type)) continue;
      const { labels, maxCount } = lifeCycle;
      const taken = spokenFor.filter((each) => each.type === type).length;
      for (let at = taken; at < maxCount; at++) yield { name: `${type}#${at}`, type, labels };
    }
    for (const resource of fleet.matching(clause)) {
      if (resource.leaving || without.has(resource.name)) continue;
      if (resource.origin !== "dynamic" || clause.name) yield resource;
    }
    const nodeType = clause.type === undefined ? undefined : fleet.nodeTypes.get(clause.type);
    if (!nodeType || clause.name !== undefined) return;
    // Until capacity has described the pool, it may hold anything.
    const { type, growthLimit } = nodeType;
    if (growthLimit !== undefined && !suitsNewNode(nodeType, clause)) return;
    const room =
      growthLimit === undefined
        ? LIMITS.resourcesPerLease
        : growthLimit - fleet.stock(type).names.size;
    for (let at = 0; at < room; at++) yield newNodeOf(nodeType, `${type}#${at}`);
  }

  const matching = new Matching(everPossible);
  for (const clause of clauses) {
    const found = matching.seat(clause).length;
    if (found < clause.count) return { clause, found };
  }
  return undefined;
}
