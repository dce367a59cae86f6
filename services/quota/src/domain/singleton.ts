import { byText } from "@paddock/store/memory";
import { type Ledger, limitsOf } from "./ledger.ts";
import { resourceKind } from "./resources.ts";
import type { Amounts } from "./rows.ts";
import { isScoped } from "./scopes.ts";

/** Kubernetes counts only what a ResourceQuota limits, so an audited resource gets this limit. */
const OUT_OF_REACH = { text: "1E", milli: 10n ** 21n };

/**
 * The `spec.hard` of a namespace's singleton: the least of each limit over it. Undefined if it
 * needs none. A scoped quota has no part in it, since the pod webhook alone enforces those.
 */
export function singletonLimits(
  ledger: Ledger,
  namespace: string,
  podSingletons: boolean,
): Amounts | undefined {
  const least = new Map<string, { text: string; milli: bigint }>();
  for (const quota of ledger.quotasOver(namespace)) {
    if (isScoped(quota)) continue;
    for (const [resource, milli] of limitsOf(quota)) {
      const kind = resourceKind(resource);
      if (kind !== "object" && (quota.audit || !podSingletons)) continue;
      const limit = quota.audit ? OUT_OF_REACH : { text: quota.hard[resource] ?? "0", milli };
      const other = least.get(resource);
      if (!other || limit.milli < other.milli) least.set(resource, limit);
    }
  }
  if (least.size === 0) return undefined;
  const sorted = [...least].sort(([a], [b]) => byText(a, b));
  return Object.fromEntries(sorted.map(([resource, { text }]) => [resource, text]));
}
