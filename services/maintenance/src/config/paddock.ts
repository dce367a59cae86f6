import {
  dnsLabelProblem,
  labelKeyProblem,
  parseSelector,
  type Selector,
  SelectorError,
} from "@paddock/resources";
import {
  type BudgetConfig,
  TIMEOUT_ACTIONS,
  DEFAULT_DRAIN_POLICY,
  type DrainPolicy,
} from "../domain/config.ts";
import type { Setting } from "./setting.ts";
import { readChoice, readName, unknownName, withheld } from "./values.ts";

export const PADDOCK_KEYS = ["timeZone", "budgets", "drain", "profiles"] as const;

export function readBudgets(list: Setting): BudgetConfig[] {
  const names = new Set<string>();
  return list.items().map((item) => {
    const key = item.keys(
      ["name", "selector", "groupBy", "maxUnavailable", "maxDomains"],
      "refuse",
    );
    const name = readName(key("name").required(), dnsLabelProblem);
    if (names.has(name)) key("name").error("repeats an earlier budget's name");
    names.add(name);
    if (!key("maxUnavailable").present && !key("maxDomains").present)
      item.error("needs maxUnavailable, maxDomains or both");
    if (key("maxDomains").present && !key("groupBy").present) {
      key("maxDomains").error("needs groupBy, the label whose values are the domains");
    }
    return {
      name,
      selector: readSelector(key("selector")) ?? [],
      groupBy: readName(key("groupBy"), labelKeyProblem) || undefined,
      max: readMax(key("maxUnavailable")),
      maxDomains: key("maxDomains").integer(1),
    };
  });
}

function readMax(setting: Setting): BudgetConfig["max"] {
  const { content } = setting;
  if ("value" in content && typeof content.value === "string" && content.value.endsWith("%")) {
    if (/^(?:100|\d?\d)%$/.test(content.value))
      return { percent: Number.parseInt(content.value, 10) };
    return setting.error("must be a whole percentage, from 0% to 100%");
  }
  const count = setting.integer(0);
  return count === undefined ? undefined : { count };
}

/** The drain policy of each of the profiles that are named. */
export function readDrainPolicies(
  key: (key: "drain" | "profiles") => Setting,
  profiles: readonly string[],
): (profile: string) => DrainPolicy {
  const common = readDrain(key("drain"), DEFAULT_DRAIN_POLICY);
  const policies = new Map<string, DrainPolicy>();
  for (const [name, setting] of key("profiles").entries()) {
    if (!profiles.includes(name))
      setting.error(unknownName(key("profiles"), name, "a profile", profiles));
    policies.set(name, readDrain(setting.keys(["drain"], "refuse")("drain"), common));
  }
  return (profile) => policies.get(profile) ?? common;
}

function readDrain(section: Setting, base: DrainPolicy): DrainPolicy {
  const key = section.keys(
    ["preflight", "timeout", "onTimeout", "coolDown", "waitForPods", "allowPending", "revokeAfter"],
    "refuse",
  );
  // An empty selector would match every pod. Here it turns waiting off.
  const waitForPods = readSelector(key("waitForPods")) ?? base.waitForPods;
  return {
    preflight: key("preflight").boolean(base.preflight),
    deadlineMs: key("timeout").durationMs({ positive: true }) ?? base.deadlineMs,
    onTimeout: readChoice(key("onTimeout"), "an action", TIMEOUT_ACTIONS) ?? base.onTimeout,
    coolDownMs: key("coolDown").durationMs() ?? base.coolDownMs,
    waitForPods: waitForPods?.length ? waitForPods : undefined,
    allowPending: key("allowPending").boolean(base.allowPending),
    revokeAfterMs: readRevokeAfter(key("revokeAfter"), base),
  };
}

function readRevokeAfter(setting: Setting, base: DrainPolicy): number | undefined {
  const { content } = setting;
  if ("value" in content && content.value === "never") return undefined;
  return setting.durationMs({ positive: true }) ?? base.revokeAfterMs;
}

function readSelector(setting: Setting): Selector | undefined {
  const { content } = setting;
  if ("field" in content)
    return setting.error("must be a label selector as text, such as pool=gpu,zone!=a");
  if (content.value === null) return undefined;
  const selector = parseSelector(content.written);
  if (!(selector instanceof SelectorError)) return selector;
  return setting.error(withheld(setting, "selector") ?? selector.message);
}
