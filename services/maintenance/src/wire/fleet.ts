import type * as Api from "@paddock/api/maintenance";
import type { Blocker } from "@paddock/runtime/cause";
import type { Amount } from "../domain/requests/submit.ts";
import {
  type Freeze,
  holderRef,
  type MassFailure,
  type Slot,
  type StoredBudget,
} from "../domain/rows.ts";
import { actMessage, timeOf } from "./requests.ts";

/** Reads `3` or `10%`. */
export function parseAmount(text: string): Amount | undefined {
  const [, digits, percent] = /^(\d{1,9})(%?)$/.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const value = Number(digits);
  if (!percent) return { count: value };
  return value <= 100 ? { percent: value } : undefined;
}

export function formatAmount(amount: Amount): string {
  return "count" in amount ? `${amount.count}` : `${amount.percent}%`;
}

export function budgetMessage(
  budget: Omit<StoredBudget, "caller" | "updatedAtMs">,
  { fromConfig = false, domains = [] }: Partial<Pick<Api.Budget, "fromConfig" | "domains">> = {},
): Api.Budget {
  const { name, selector, groupBy = "", max, maxDomains = 0 } = budget;
  const maxUnavailable = max ? formatAmount(max) : "";
  return { name, selector, groupBy, maxUnavailable, maxDomains, fromConfig, domains };
}

export function slotMessage({ holders, takenAtMs }: Slot, endMs?: number): Api.Slot {
  return { holders: holders.map(holderRef), startTime: timeOf(takenAtMs), endTime: timeOf(endMs) };
}

export function freezeMessage(freeze: Freeze): Api.Freeze {
  return { reason: freeze.reason, act: actMessage(freeze) };
}

export function massFailureAlert({ failingNodes, totalNodes }: MassFailure): Blocker {
  const message = `${failingNodes} of ${totalNodes} nodes are failing at once: look for a common cause`;
  return { reason: "MASS_FAILURE", message, ref: "" };
}

export function corruptionAlert(node: string, problem: string): Blocker {
  const message = `the maintenance-data annotation of ${node} cannot be read: ${problem}`;
  return { reason: "CORRUPT_ANNOTATION", message, ref: `node/${node}` };
}
