// A request with a namespace stands in no line until quota has charged it, so a team that is over
// its quota holds up nobody, and grows no pool.
import { labelKeyProblem } from "@paddock/resources";
import { endWait } from "./ending.ts";
import { whyNever } from "./feasibility.ts";
import type { Fleet } from "./fleet.ts";
import type { Clause, LeaseRequest, WaitingLease } from "./lease.ts";
import { badField, refuse, type Refused } from "./refusals.ts";
import { tally } from "./stock.ts";
import type { Transaction } from "./transaction.ts";

function quotaKeyOf(type: string): string {
  return `leases.paddock.dev/${type}`;
}

export function checkNamespace(
  fleet: Fleet,
  { namespace, source }: LeaseRequest,
  clauses: readonly Clause[],
): Refused | undefined {
  if (source.kind === "needs") return undefined;
  for (const [index, { type }] of clauses.entries()) {
    if (type === undefined && namespace !== undefined) {
      return badField(`clauses[${index}].type`, "is required, since quota is charged by type");
    }
    const problem = namespace !== undefined && labelKeyProblem(quotaKeyOf(type ?? ""));
    if (problem)
      return badField("namespace", `no quota can name type "${type}": its key ${problem}`);
    if (type !== undefined && namespace === undefined && fleet.policy(type).requireNamespace) {
      const message = `type "${type}" is charged to a namespace's quota: give one with --namespace`;
      return refuse("NAMESPACE_REQUIRED", message, { type });
    }
  }
  return undefined;
}

/** The namespace that the config gives a Boskos owner. A pattern may end in `*`. */
export function namespaceOf(fleet: Fleet, type: string, owner: string): string | undefined {
  const fits = (pattern: string): boolean =>
    pattern.endsWith("*") ? owner.startsWith(pattern.slice(0, -1)) : owner === pattern;
  return fleet.policy(type).namespaces?.find((rule) => fits(rule.owner))?.namespace;
}

/** How much of each of quota's resources. */
export function chargeOf({ clauses }: LeaseRequest): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { type = "", count } of clauses) tally(counts, quotaKeyOf(type), count);
  return counts;
}

export function noteCharge(tx: Transaction, waiter: WaitingLease): void {
  // While it stood in no line, nothing checked that the fleet can still meet it.
  if (waiter.blocker && whyNever(tx.fleet, waiter.clauses)) {
    endWait(tx, waiter, "unsatisfiable");
    return;
  }
  tx.fleet.leases.put(Object.assign({}, waiter, { charged: true, blocker: undefined } as const));
  for (const { type } of waiter.clauses) tx.stirred.add(type);
}
