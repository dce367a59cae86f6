import type { Labels, PluginNode, Verdict } from "./types.ts";
import { type Rule, verdict } from "./verdict.ts";

export function valueAt(values: Labels, key: string): string | undefined {
  return Object.hasOwn(values, key) ? values[key] : undefined;
}

/** `hasLabel` and `hasAnnotation`. An empty `wanted` matches any value. */
export function hasKey(kind: "label" | "annotation", key: string, wanted: string): Rule {
  return {
    evaluate({ node }) {
      const value = valueAt(kind === "label" ? node.labels : node.annotations, key);
      if (value === undefined) return verdict(false, `${kind} ${key} not present`);
      if (wanted === "") return verdict(true, `${kind} ${key} is present`);
      const found = `${kind} ${key} is ${JSON.stringify(value.slice(0, 80))}`;
      if (value === wanted) return verdict(true, found);
      return verdict(false, `${found}, not ${JSON.stringify(wanted)}`);
    },
  };
}

export interface WantedCondition {
  readonly type: string;
  readonly status: string;
}

export function condition(wanted: WantedCondition): Rule {
  return {
    evaluate: ({ node }) =>
      judgeCondition(
        node.conditions.find(({ type }) => type === wanted.type),
        wanted,
      ),
  };
}

export function judgeCondition(
  found: PluginNode["conditions"][number] | undefined,
  { type, status: expected }: WantedCondition,
): Verdict {
  if (!found) return verdict(false, `condition ${type} not present`);
  const passed = found.status === expected;
  const reason = `condition ${type} is ${found.status}${passed ? "" : `, not ${expected}`}`;
  return verdict(passed, reason, { current: found.status, expected });
}
