import { hash } from "node:crypto";
import type * as Api from "@paddock/api/maintenance";
import { formatSelector, parseSelector, SelectorError } from "@paddock/resources";
import type { Blocker } from "@paddock/runtime/cause";
import type { BudgetTerms } from "../domain/controls.ts";
import type { Precondition } from "../domain/requests/budgets.ts";
import type { Amount } from "../domain/requests/submit.ts";
import { type Freeze, holderRef, type MassFailure, type Slot } from "../domain/rows.ts";
import { timeOf } from "./requests.ts";

/** Reads `3` or `10%`. */
export function parseAmount(text: string): Amount | undefined {
  const [, digits, percent] = /^(\d{1,9})(%?)$/.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const value = Number(digits);
  if (!percent) return { count: value };
  return value <= 100 ? { percent: value } : undefined;
}

function formatAmount(amount: Amount): string {
  return "count" in amount ? `${amount.count}` : `${amount.percent}%`;
}

export function budgetMessage(
  budget: BudgetTerms,
  { origin = "ORIGIN_API", domains = [] }: Partial<Pick<Api.Budget, "origin" | "domains">> = {},
): Api.Budget {
  const { name, selector, groupBy = "", max, maxDomains = 0 } = budget;
  const maxUnavailable = max ? formatAmount(max) : "";
  return {
    name,
    selector,
    groupBy,
    maxUnavailable,
    maxDomains,
    origin,
    domains,
    etag: etagOf(budget),
  };
}

export function hasEtag(etag: string): Precondition {
  return (current) => etag === "" || (current !== undefined && etagOf(current) === etag);
}

/** The same for two spellings of one selector, since a list does not keep the spelling. */
function etagOf({ name, selector, groupBy, max, maxDomains }: BudgetTerms): string {
  const parsed = parseSelector(selector);
  const covered = parsed instanceof SelectorError ? selector : formatSelector(parsed);
  return hash("sha256", JSON.stringify([name, covered, groupBy, max, maxDomains])).slice(0, 16);
}

export function slotMessage({ holders, takenAtMs }: Slot, endMs?: number): Api.Slot {
  return { holders: holders.map(holderRef), startTime: timeOf(takenAtMs), endTime: timeOf(endMs) };
}

export function freezeMessage(freeze: Freeze): Api.Freeze {
  return { reason: freeze.reason, caller: freeze.caller, time: timeOf(freeze.atMs) };
}

export function massFailureAlert({ failingNodes, totalNodes }: MassFailure): Blocker {
  const message = `${failingNodes} of ${totalNodes} nodes are failing at once: look for a common cause`;
  return { reason: "MASS_FAILURE", message, ref: "" };
}

export function corruptionAlert(node: string, problem: string): Blocker {
  const message = `the maintenance-data annotation of ${node} cannot be read: ${problem}`;
  return { reason: "CORRUPT_ANNOTATION", message, ref: `node/${node}` };
}
