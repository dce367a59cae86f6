// Paddock's own budgets. Unlike `maxMaintenance`, they count every node that is unavailable.
import { formatSelector, matchesSelector } from "@paddock/resources";
import type { Blocker } from "@paddock/runtime/cause";
import type { Labels } from "./checks/types.ts";
import type { BudgetConfig } from "./config.ts";
import type { Classifier } from "./fleet.ts";
import type { NodeView } from "./node.ts";
import { derived, type World } from "./world.ts";

export interface DomainUsage {
  /** The value of the budget's label. Nodes without one share the domain "". */
  readonly value: string;
  readonly nodes: number;
  readonly limit: number | undefined;
  /** In maintenance, cordoned, broken, or deleted during maintenance a short while ago. */
  readonly unavailable: number;
  readonly inMaintenance: number;
}

export interface BudgetUsage {
  readonly budget: BudgetConfig;
  readonly origin: "config" | "api";
  readonly domains: readonly DomainUsage[];
}

export function budgetUsage(world: World): BudgetUsage[] {
  const usage = (origin: BudgetUsage["origin"]) => (budget: BudgetConfig) => {
    const census = censusOf(world, budget);
    const values = [...new Set(census.nodes.values())].toSorted();
    return { budget, origin, domains: values.map((value) => usageIn(budget, census, value)) };
  };
  const fromConfig = world.config?.budgets ?? [];
  return [...fromConfig.map(usage("config")), ...world.ledger.apiBudgets.map(usage("api"))];
}

/** The first budget that has no room for the node. */
export function budgetBlocker(world: World, node: NodeView): Blocker | undefined {
  if (node.maintained || world.ledger.slots.get(node.name)) return undefined;
  for (const budgets of [world.config?.budgets ?? [], world.ledger.apiBudgets]) {
    for (const budget of budgets) {
      const value = domainOf(budget, node.labels);
      if (value === undefined) continue;
      const census = withExpected(world, budget, censusOf(world, budget));
      const full = whyFull(budget, census, value, node);
      const why = full ?? whyClosed(budget, census, value, node);
      if (!why) continue;
      // Only the nodes of a full domain are in the way, whatever is out elsewhere.
      const domain = full && value ? `/${value}` : "";
      return {
        reason: "BUDGET",
        message: `budget ${budget.name} ${why}`,
        ref: `budget/${budget.name}${domain}`,
      };
    }
  }
  return undefined;
}

/** Whether some budget has both nodes in one domain. */
export function shareDomain({ config, ledger }: World, a: NodeView, b: NodeView): boolean {
  return [...(config?.budgets ?? []), ...ledger.apiBudgets].some((budget) => {
    const value = domainOf(budget, a.labels);
    return value !== undefined && value === domainOf(budget, b.labels);
  });
}

// A node that is unavailable already makes nothing worse by being repaired, so only the other
// repairs stand in its way. The messages hold no running count, since a hold stores its blocker.

function whyFull(budget: BudgetConfig, census: Census, value: string, node: NodeView) {
  const { limit, unavailable, inMaintenance } = usageIn(budget, census, value);
  if (limit === undefined || (node.unavailable ? inMaintenance : unavailable) < limit) {
    return undefined;
  }
  const where = budget.groupBy ? ` with ${describe(budget, value)}` : "";
  const allowed = `allows ${limit} unavailable ${limit === 1 ? "node" : "nodes"}${where}`;
  if (inMaintenance >= limit) return `${allowed}, and has no room left`;
  return `${allowed}, and broken or cordoned nodes take up the room`;
}

function whyClosed(budget: BudgetConfig, census: Census, value: string, node: NodeView) {
  const { maxDomains = Infinity, groupBy } = budget;
  if (maxDomains === Infinity) return undefined;
  const others = new Set((node.unavailable ? census.inMaintenance : census.unavailable).values());
  others.delete(value);
  if (others.size < maxDomains) return undefined;
  const [first = ""] = [...others].toSorted();
  const values = maxDomains === 1 ? "value" : "values";
  return `allows unavailable nodes in ${maxDomains} ${values} of ${groupBy} at once, and ${describe(budget, first)} has some`;
}

function describe({ groupBy }: BudgetConfig, value: string): string {
  return value === "" ? `no ${groupBy}` : `${groupBy}=${value}`;
}

function usageIn({ max }: BudgetConfig, census: Census, value: string): DomainUsage {
  const nodes = census.nodes.in(value);
  return {
    value,
    nodes,
    limit: max && ("count" in max ? max.count : shareOf(nodes, max.percent)),
    unavailable: census.unavailable.in(value),
    inMaintenance: census.inMaintenance.in(value),
  };
}

/** Rounded down, but not to nothing, or a small domain could never be maintained. */
function shareOf(nodes: number, percent: number): number {
  return percent === 0 ? 0 : Math.max(1, Math.floor((nodes * percent) / 100));
}

function domainOf({ selector, groupBy }: BudgetConfig, labels: Labels): string | undefined {
  if (!matchesSelector(selector, labels)) return undefined;
  return (groupBy && Object.hasOwn(labels, groupBy) ? labels[groupBy] : undefined) ?? "";
}

/** Nodes in each domain: those that the Nodes show, and those that only their slots do. */
class Count {
  readonly #seen: ReadonlyMap<string, number>;
  readonly #unseen: Map<string, number>;

  constructor(seen: ReadonlyMap<string, number>, unseen = new Map<string, number>()) {
    this.#seen = seen;
    this.#unseen = unseen;
  }

  copy(): Count {
    return new Count(this.#seen, new Map(this.#unseen));
  }

  add(value: string): void {
    this.#unseen.set(value, (this.#unseen.get(value) ?? 0) + 1);
  }

  in(value: string): number {
    return (this.#seen.get(value) ?? 0) + (this.#unseen.get(value) ?? 0);
  }

  /** A value can come twice. */
  values(): string[] {
    return [...this.#seen.keys(), ...this.#unseen.keys()];
  }
}

type Census = Readonly<Record<"nodes" | "unavailable" | "inMaintenance", Count>>;

const censusOf = derived(({ fleet, ledger }, budget: BudgetConfig): Census => {
  const id = `${budget.groupBy ?? ""} ${formatSelector(budget.selector)}`;
  const count = (what: string, counts: (node: NodeView) => boolean): Count =>
    new Count(fleet.tally(`${what} ${id}`, domainReader(budget, counts)));
  const census = {
    nodes: count("nodes", () => true),
    unavailable: count("unavailable", (node) => node.unavailable),
    inMaintenance: count("maintained", (node) => node.maintained),
  };
  for (const slot of ledger.slots.values()) {
    const node = fleet.get(slot.node);
    const value = domainOf(budget, (node ?? slot).labels);
    if (value === undefined) continue;
    if (!node) census.nodes.add(value);
    if (!node?.unavailable) census.unavailable.add(value);
    if (!node?.maintained) census.inMaintenance.add(value);
  }
  return census;
});

function withExpected({ expected }: World, budget: BudgetConfig, census: Census): Census {
  if (!expected) return census;
  const [unavailable, inMaintenance] = [census.unavailable.copy(), census.inMaintenance.copy()];
  for (const node of expected) {
    const value = domainOf(budget, node.labels);
    if (value === undefined) continue;
    if (!node.unavailable) unavailable.add(value);
    if (!node.maintained) inMaintenance.add(value);
  }
  return { nodes: census.nodes, unavailable, inMaintenance };
}

function domainReader(budget: BudgetConfig, counts: (node: NodeView) => boolean): Classifier {
  return (node) => (counts(node) ? domainOf(budget, node.labels) : undefined);
}
