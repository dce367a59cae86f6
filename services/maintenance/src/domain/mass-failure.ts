// One alert when much of the fleet fails together. Budgets hold regardless; this tells a person.
import type { MaintenanceConfig } from "./config.ts";
import type { Classifier } from "./fleet.ts";
import type { Transaction } from "./ledger.ts";
import type { World } from "./world.ts";

/** Fewer than this is no mass, however small the cluster. */
const FEWEST_NODES = 3;
const FAILING = "failing";

/** What {@link reviewMassFailure} would do. It ends at half the share at which it began. */
export function massFailureNews(
  world: World,
  percent: number,
): "failing" | "recovered" | undefined {
  const failing = countFailing(world);
  const threshold = Math.max(FEWEST_NODES, (world.fleet.size * percent) / 100);
  if (world.ledger.fleet.massFailure) return failing < threshold / 2 ? "recovered" : undefined;
  return failing >= threshold ? "failing" : undefined;
}

export function reviewMassFailure(tx: Transaction, world: World, percent: number) {
  const verb = massFailureNews(world, percent);
  if (!verb) return undefined;
  const { massFailure: raised, ...rest } = tx.ledger.fleet;
  const massFailure = raised ?? {
    sinceMs: tx.nowMs,
    failingNodes: countFailing(world),
    totalNodes: world.fleet.size,
  };
  tx.ledger.switches.put(raised ? rest : { ...rest, massFailure });
  const change = { kind: "fleet", verb, massFailure } as const;
  tx.emit(change);
  return change;
}

function countFailing({ fleet, config }: World): number {
  return fleet.tally(FAILING, failingUnder(config)).get(FAILING) ?? 0;
}

/** A node fails if it is not ready, or if a profile that watches its conditions has taken it up. */
function failingUnder(config: MaintenanceConfig | undefined): Classifier {
  const watchesConditions = (name: string): boolean | undefined =>
    config?.profiles
      .get(name)
      ?.states.operational.transitions.some(({ check }) =>
        check.checks.some(({ type }) => type === "condition" || type === "hypervisorCondition"),
      );
  return ({ ready, profiles }) => {
    if (!ready) return FAILING;
    for (const [name, { current }] of profiles) {
      if (current !== "operational" && watchesConditions(name)) return FAILING;
    }
    return undefined;
  };
}
