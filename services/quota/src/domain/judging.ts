// The one test that pods, other objects, claims and checks all go through.
import { amountOf, formatAmount, type PodLike, type Vector } from "@paddock/resources";
import { type Ledger, limitsOf } from "./ledger.ts";
import { containersWithout } from "./pods.ts";
import { amountFor, resourceKind } from "./resources.ts";
import type { DenialRecord, Excess, QuotaRow, Violation } from "./rows.ts";
import type { Transaction } from "./transaction.ts";

/** Why the ledger cannot take a charge now, whatever the limits say. */
export interface Pending {
  readonly reason:
    "NOT_SYNCED" | "NAMESPACE_NOT_FOUND" | "COUNTING" | "RECOVERING" | "TOO_MANY_CLAIMS";
  readonly message: string;
  readonly namespace: string;
}

export const NOT_SYNCED = "the quota ledger has not been checked against the cluster yet";

export function pendingFor(ledger: Ledger, namespace: string): Pending | undefined {
  if (!ledger.synced) return { reason: "NOT_SYNCED", message: NOT_SYNCED, namespace };
  const row = ledger.namespaces.get(namespace);
  if (!row || row.phase === "deleted") {
    const message = `the quota ledger has no namespace "${namespace}"`;
    return { reason: "NAMESPACE_NOT_FOUND", message, namespace };
  }
  const quotas = ledger.quotasOver(namespace);
  const uncounted = row.counted ? quotas.find(({ counting }) => counting)?.namespace : namespace;
  if (quotas.length === 0 || uncounted === undefined) return undefined;
  const message = `namespace "${uncounted}" has just come under a quota, and is being counted`;
  return { reason: "COUNTING", message, namespace: uncounted };
}

/** What only claims can hold is known at once, and need not wait for pods to be counted. */
export function holdsUp(ledger: Ledger, namespace: string, usage: Vector): Pending | undefined {
  const pending = pendingFor(ledger, namespace);
  const onlyClaimed = [...usage.keys()].every((resource) => resourceKind(resource) === "claim");
  return pending?.reason === "COUNTING" && onlyClaimed ? undefined : pending;
}

/** Reaching a limit is allowed, and a resource that does not grow is not looked at. */
export function exceeded(ledger: Ledger, quota: QuotaRow, growth: Vector): Violation | undefined {
  const used = ledger.usedOf(quota);
  const excesses: Excess[] = [];
  for (const [resource, hard] of limitsOf(quota)) {
    const [requested, held] = [amountFor(growth, resource), amountOf(used, resource)];
    if (requested <= 0n || held + requested <= hard) continue;
    excesses.push({
      resource,
      requested: formatAmount(resource, requested),
      used: formatAmount(resource, held),
      hard: quota.hard[resource] ?? "0",
    });
  }
  if (excesses.length === 0) return undefined;
  const groups = excesses.map(
    ({ resource: name, requested, used: held, hard }) =>
      `, requested: ${name}=${requested}, used: ${name}=${held}, limited: ${name}=${hard}`,
  );
  return violation(
    quota,
    "QUOTA_EXCEEDED",
    `exceeded ${titleOf(quota)}${groups.join("")}`,
    excesses,
  );
}

export function undeclared(quota: QuotaRow, pod: PodLike): Violation | undefined {
  const lacks = Object.keys(quota.hard).flatMap((resource) => {
    const containers = containersWithout(pod, resource);
    return containers.length > 0 ? [`${resource} for: ${containers.join(",")}`] : [];
  });
  if (lacks.length === 0) return undefined;
  const message = `failed ${titleOf(quota)}: must specify ${lacks.join("; ")}`;
  return violation(quota, "RESOURCES_UNDECLARED", message, []);
}

/**
 * Records the first violation that is enforced, and returns it. With none, it records those that
 * are only audited.
 */
export function enforce(
  tx: Transaction,
  { namespace, subject, user }: Omit<DenialRecord, "violation">,
  violations: readonly Violation[],
): Violation | undefined {
  const refusal = violations.find(({ enforced }) => enforced);
  for (const each of refusal ? [refusal] : violations) {
    const denial = { namespace, subject, user, violation: each };
    tx.emit({ entity: "denial", verb: refusal ? "enforced" : "audited", denial });
  }
  return refusal;
}

function titleOf({ namespace, name }: QuotaRow): string {
  return `hierarchical quota in namespace "${namespace}": "${name}"`;
}

function violation(
  { namespace, name, audit }: QuotaRow,
  reason: Violation["reason"],
  message: string,
  excesses: Excess[],
): Violation {
  return {
    reason,
    message,
    quotaNamespace: namespace,
    quotaName: name,
    excesses,
    enforced: !audit,
  };
}
