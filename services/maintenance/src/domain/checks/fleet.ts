import { valueAt } from "./node.ts";
import { type Rule, undecided, verdict } from "./verdict.ts";

export function anyLabel(key: string, wanted: string): Rule {
  const label = wanted === "" ? key : `${key}=${wanted}`;
  return {
    evaluate({ fleet }) {
      const values = fleet.labelValues(key);
      const passed = wanted === "" ? !values[Symbol.iterator]().next().done : values.has(wanted);
      return verdict(passed, `${passed ? "a" : "no"} node has label ${label}`);
    },
  };
}

export function nodeCount(expected: number): Rule {
  return {
    evaluate: ({ fleet: { size: current } }) =>
      verdict(current >= expected, `the cluster has ${current} of ${expected} nodes`, {
        current,
        expected,
      }),
  };
}

export interface MaintenanceLimit {
  readonly max: number;
  readonly profile?: string | undefined;
  readonly groupBy: readonly string[];
  readonly skipAfterMs?: number | undefined;
}

export function maxMaintenance({ max, profile, groupBy, skipAfterMs }: MaintenanceLimit): Rule {
  return {
    evaluate({ node, fleet, nowMs }) {
      const group = groupBy.flatMap((key) => {
        const value = valueAt(node.labels, key);
        return value ? [{ key, value }] : [];
      });
      let maintained = 0;
      for (const other of fleet.maintained()) {
        if (profile && !other.profiles.includes(profile)) continue;
        if (!group.every(({ key, value }) => other.labels[key] === value)) continue;
        if (skipAfterMs && nowMs - (other.transitionMs(profile) ?? nowMs) >= skipAfterMs) continue;
        maintained++;
      }
      const selector = group.map(({ key, value }) => `${key}=${value}`).join();
      const scope = selector
        ? `nodes matching the ${selector} label selector`
        : "all nodes in the cluster";
      const among = (profile ? ` of profile ${profile}` : "") + (selector && ` with ${selector}`);
      const reason = `${maintained} of at most ${max} nodes${among} are in maintenance`;
      return verdict(maintained < max, reason, { scope, maintained, max });
    },
  };
}

/** Lets the nodes that host no pod preferring operational nodes go first. */
export function affinity(minOperational: number): Rule {
  return {
    evaluate({ node, profile, state, fleet }) {
      if (state !== "maintenance-required") {
        return undecided(`affinity works only in maintenance-required, not in ${state}`);
      }
      if (minOperational > 0 && fleet.countIn(profile, "operational") >= minOperational) {
        return verdict(true, "minOperational exceeded");
      }
      if (!fleet.hasMarkedPod(node.name)) return verdict(true, "no pods with affinity");
      const other = fleet.waitingWithoutMarkedPod(profile);
      if (other !== undefined) return verdict(false, `pods without affinity on: ${other}`);
      return verdict(true, "every waiting node has pods with affinity");
    },
  };
}
