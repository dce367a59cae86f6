import type {
  BudgetConfig,
  DrainPolicy,
  MaintenanceConfig,
  ParsedConfig,
  Profile,
} from "@paddock/maintenance/config";
import { formatSelector } from "@paddock/resources";
import { formatDuration } from "@paddock/runtime/duration";
import { plural } from "@paddock/words";
import { fields, table } from "../shared/output.ts";

type Summary = ReturnType<typeof summarize>;

export function summarize(config: MaintenanceConfig, extensions: ParsedConfig["extensions"]) {
  return {
    requeue: formatDuration(config.requeueMs),
    profiles: [...config.profiles.values()].map(summarizeProfile),
    budgets: config.budgets.map(summarizeBudget),
    paddockOnly: extensions,
  };
}

function summarizeProfile({ name, states, drain }: Profile) {
  const transitions = Object.entries(states).flatMap(([from, state]) =>
    state.transitions.map(({ check, trigger, next }) => ({
      from,
      next,
      check: check.expression,
      trigger: trigger.map((one) => one.name),
    })),
  );
  const triggers = Object.values(states).flatMap((state) => [
    ...state.enter,
    ...state.transitions.flatMap(({ trigger }) => trigger),
  ]);
  const drains = triggers.some(({ action }) => action.kind === "drain");
  return { name, transitions, ...(drains && { drain: summarizeDrain(drain) }) };
}

function summarizeDrain({ preflight, deadlineMs, onTimeout }: DrainPolicy) {
  return { preflight, timeout: formatDuration(deadlineMs), onTimeout };
}

function summarizeBudget({ name, selector, groupBy, max, maxDomains }: BudgetConfig) {
  return {
    name,
    ...(selector.length > 0 && { selector: formatSelector(selector) }),
    ...(groupBy !== undefined && { groupBy }),
    ...(max && { maxUnavailable: "count" in max ? max.count : `${max.percent}%` }),
    ...(maxDomains !== undefined && { maxDomains }),
  };
}

export function describe({ requeue, profiles, budgets, paddockOnly }: Summary): string {
  const own = paddockOnly.map(({ name, type, line }) => `${name} (${type}, line ${line})`);
  const drains = profiles.flatMap(({ name, drain }): [string, string][] =>
    drain
      ? [
          [
            `Drain in ${name}`,
            `pre-flight ${drain.preflight ? "on" : "off"}; ${drain.onTimeout} after ${drain.timeout}`,
          ],
        ]
      : [],
  );
  const overview = fields({
    Requeue: requeue,
    Profiles: profiles.map(({ name }) => name).join(", "),
    ...Object.fromEntries(
      budgets.map((budget) => [`Budget ${budget.name}`, describeBudget(budget)]),
    ),
    ...Object.fromEntries(drains),
    "Way back":
      own.length > 0 ? `maintenance-controller would refuse ${own.join(", ")}` : undefined,
  });
  const rows = profiles.flatMap(({ name, transitions }) =>
    transitions.map(({ from, next, check, trigger }) => [
      name,
      from,
      next,
      check.trim(),
      trigger.join(" && "),
    ]),
  );
  return `${overview}\n\n${table(["PROFILE", "FROM", "TO", "CHECK", "TRIGGER"], rows, "No profile has a transition.")}`;
}

function describeBudget({
  selector,
  groupBy,
  maxUnavailable: max,
  maxDomains,
}: Summary["budgets"][number]): string {
  return [
    max !== undefined && `at most ${max} unavailable${groupBy ? ` for each ${groupBy}` : ""}`,
    maxDomains !== undefined && `${plural(maxDomains, "value")} of ${groupBy} at a time`,
    selector && `among nodes with ${selector}`,
  ]
    .filter(Boolean)
    .join(", ");
}
