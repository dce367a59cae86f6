// How much of each quota and budget was in use, each time that its use rose.
import { entriesOf, type History } from "../history.ts";
import type { Limits, Team } from "../limits.ts";
import { overlapsIn } from "./tenures.ts";

export interface Reading {
  readonly what: string;
  readonly max: number;
  /** One name for each unit in use. */
  readonly users: readonly string[];
}

export function* leaseUsage(history: History, limits: Limits): Iterable<Reading> {
  for (const [tenure, others] of overlapsIn(history)) {
    for (const team of teamsOver(tenure.namespace, limits)) {
      const charged = [...others, tenure]
        .filter(({ namespace }) => teamsOver(namespace, limits).includes(team))
        .flatMap(({ lease, resources }) => resources.map(({ type }) => ({ lease, type })));
      for (const [type, max] of Object.entries(team.leases)) {
        if (!tenure.resources.some((resource) => resource.type === type)) continue;
        const users = charged.filter((each) => each.type === type).map(({ lease }) => lease);
        yield { what: `${team.name}'s quota of ${type}`, max, users };
      }
    }
  }
}

export function* podUsage(history: History, limits: Limits): Iterable<Reading> {
  const live = new Map<string, Team[]>();
  for (const { name, namespace, state } of entriesOf(history, "pod")) {
    const key = `${namespace}/${name}`;
    if (state === "gone") live.delete(key);
    if (state === "gone" || live.has(key)) continue;
    const teams = teamsOver(namespace, limits);
    live.set(key, teams);
    for (const team of teams) {
      if (team.pods === undefined) continue;
      const users = [...live].filter(([, over]) => over.includes(team)).map(([pod]) => pod);
      yield { what: `${team.name}'s quota of pods`, max: team.pods, users };
    }
  }
}

export function* budgetUsage(history: History, { budgets }: Limits): Iterable<Reading> {
  const out = new Map<string, string>();
  for (const { name, pool, state } of entriesOf(history, "node")) {
    if (state !== "out") out.delete(name);
    if (state !== "out" || out.has(name)) continue;
    out.set(name, pool);
    for (const budget of budgets) {
      const users = [...out]
        .filter(([, its]) => its === (budget.pool ?? its))
        .map(([node]) => node);
      if (users.includes(name)) yield { what: `budget ${budget.name}`, max: budget.max, users };
    }
  }
}

function teamsOver(namespace: string | undefined, limits: Limits): Team[] {
  const team = limits.teams.find(({ name }) => name === namespace);
  return team ? [team, ...teamsOver(team.parent, limits)] : [];
}
