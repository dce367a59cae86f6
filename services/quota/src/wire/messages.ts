import type { Blocker } from "@paddock/api/common";
import type * as api from "@paddock/api/quota";
import { formatAmount, formatVector } from "@paddock/resources";
import type { ClaimResult } from "../domain/claiming.ts";
import type { Pending } from "../domain/judging.ts";
import type { Ledger } from "../domain/ledger.ts";
import { type Allowance, allowancesOf, ownUsage, remainingOf } from "../domain/reports.ts";
import type { Claim, NamespaceRow, QuotaRow, Violation } from "../domain/rows.ts";
import type { LoggedDenial } from "../store/denials.ts";

export function quotaMessage(ledger: Ledger, quota: QuotaRow): api.Quota {
  return {
    namespace: quota.namespace,
    name: quota.name,
    hard: quota.hard,
    scopes: [...quota.scopes],
    scopeSelector: quota.scopeSelector.map(({ scopeName, operator, values = [] }) => ({
      scopeName,
      operator,
      values: [...values],
    })),
    audit: quota.audit,
    used: formatVector(ledger.usedOf(quota)),
    remaining: formatVector(remainingOf(ledger, quota)),
    state: quotaState(quota),
  };
}

export function namespaceMessage(ledger: Ledger, row: NamespaceRow): api.Namespace {
  const { name, parent = "", wantedParent = "" } = row;
  return {
    name,
    parent,
    depth: ledger.lineage(name).length - 1,
    childCount: ledger.childCount(name),
    state: namespaceState(ledger, row),
    wantedParent,
    quotas: ledger.quotasIn(name).map((quota) => quotaMessage(ledger, quota)),
    used: formatVector(ownUsage(ledger, name)),
    subtreeUsed: formatVector(ledger.subtreeUsage(name)),
    allowances: allowancesOf(ledger, name).map(allowanceMessage),
  };
}

function allowanceMessage({ resource, quota, used, remaining }: Allowance): api.Allowance {
  return {
    resource,
    quotaNamespace: quota.namespace,
    quotaName: quota.name,
    hard: quota.hard[resource] ?? "0",
    used: formatAmount(resource, used),
    remaining: formatAmount(resource, remaining),
  };
}

export function claimMessage(claim: Claim): api.Claim {
  const { owner, name, namespace, amounts, caller, createdAtMs, expiresAtMs } = claim;
  const expireTime = expiresAtMs === undefined ? undefined : new Date(expiresAtMs);
  return { owner, name, namespace, amounts, caller, createTime: new Date(createdAtMs), expireTime };
}

export function claimResultMessage(result: ClaimResult): api.ClaimResult {
  const { claim, granted, pending, violation } = result;
  const blocker = granted ? undefined : blockerMessage(pending ?? violation);
  return { claim: claimMessage(claim), granted, blocker, violation };
}

export function blockerMessage(obstacle: Pending | Violation | undefined): Blocker | undefined {
  if (!obstacle) return undefined;
  const ref =
    "quotaName" in obstacle
      ? `quota/${obstacle.quotaNamespace}/${obstacle.quotaName}`
      : `namespace/${obstacle.namespace}`;
  return { reason: obstacle.reason, message: obstacle.message, ref };
}

export function denialMessage({ id, timeMs, denial }: LoggedDenial): api.Denial {
  const { namespace, subject, user, violation } = denial;
  return { id, time: new Date(timeMs), namespace, subject, user, violation };
}

function quotaState({ counting, retained }: QuotaRow): api.QuotaState {
  if (retained) return "QUOTA_STATE_RETAINED";
  return counting ? "QUOTA_STATE_COUNTING" : "QUOTA_STATE_ACTIVE";
}

function namespaceState(
  ledger: Ledger,
  { name, phase, counted }: NamespaceRow,
): api.NamespaceState {
  if (phase === "deleted") return "NAMESPACE_STATE_DELETED";
  if (!ledger.isLimited(name)) return "NAMESPACE_STATE_UNLIMITED";
  return counted ? "NAMESPACE_STATE_LIMITED" : "NAMESPACE_STATE_COUNTING";
}
