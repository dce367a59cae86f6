import { formatAmount, formatQuantity, type Vector } from "@paddock/resources";
import type { HrqStatus, Quantities } from "./objects.ts";
import { readQuantities } from "./quota-checks.ts";

/** `used` is by the quota's own keys. */
export function quotaStatus(limits: Quantities | undefined, used: Vector): HrqStatus {
  const rows = [...readQuantities(limits)].map(([resource, limit]) => ({
    resource,
    hard: formatQuantity(limit),
    used: formatAmount(resource, used.get(resource) ?? 0n),
  }));
  const summary = (ofLimits: boolean) =>
    rows
      .filter(({ resource }) => resource.startsWith("limits.") === ofLimits)
      .map(({ resource, used, hard }) => `${resource}: ${used}/${hard}`)
      .join(", ");
  return {
    hard: Object.fromEntries(rows.map(({ resource, hard }) => [resource, hard])),
    used: Object.fromEntries(rows.map(({ resource, used }) => [resource, used])),
    requestsSummary: summary(false),
    limitsSummary: summary(true),
  };
}
