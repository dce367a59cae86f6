import { sameJson } from "@paddock/kube/json";
import { amountOf } from "@paddock/resources";
import { limitsOf } from "./ledger.ts";
import { type Percent, quotaKey, type QuotaRow } from "./rows.ts";
import type { Transaction } from "./transaction.ts";

const THRESHOLDS: readonly Percent[] = [80, 100];

/** Does all that follows from a decision: drops what was kept only for others, and announces. */
export function settle(tx: Transaction): void {
  const above = new Set<string>();
  // Clearing one namespace away touches its parent, which this loop then reaches.
  for (const namespace of tx.touched) {
    tx.touched.delete(namespace);
    clearAway(tx, namespace);
    for (const name of tx.ledger.lineage(namespace)) above.add(name);
  }
  for (const namespace of above) {
    for (const quota of tx.ledger.quotasIn(namespace)) announceThresholds(tx, quota);
  }
}

export function deleteQuota(tx: Transaction, quota: QuotaRow): void {
  tx.emit({ entity: "quota", verb: "deleted", quota });
  tx.ledger.quotas.delete(quotaKey(quota));
}

function clearAway(tx: Transaction, name: string): void {
  const { ledger } = tx;
  const row = ledger.namespaces.get(name);
  if (!row || row.phase === "active" || ledger.childCount(name) > 0) return;
  for (const quota of ledger.quotasIn(name)) {
    if (quota.retained || row.phase === "deleted") deleteQuota(tx, quota);
  }
  if (row.phase !== "deleted" || ledger.chargesIn(name).size + ledger.claimsIn(name).size > 0)
    return;
  ledger.namespaces.delete(name);
  if (row.parent !== undefined) tx.touched.add(row.parent);
}

function announceThresholds(tx: Transaction, quota: QuotaRow): void {
  const used = tx.ledger.usedOf(quota);
  const levels = new Map<string, Percent>();
  for (const [resource, hard] of limitsOf(quota)) {
    const milli = amountOf(used, resource);
    const level = THRESHOLDS.findLast((percent) => milli * 100n >= hard * BigInt(percent));
    if (level && milli > 0n) levels.set(resource, level);
  }
  const reached = Object.fromEntries(levels);
  if (sameJson(reached, quota.reached)) return;
  tx.ledger.quotas.put({ ...quota, reached });

  const announced = new Map(Object.entries(quota.reached));
  for (const resource of used.keys()) {
    const [from, to] = [announced.get(resource) ?? 0, levels.get(resource) ?? 0];
    const verb = to > from ? "reached" : "cleared";
    for (const percent of to > from ? THRESHOLDS : THRESHOLDS.toReversed()) {
      if (percent <= from !== percent <= to) {
        tx.emit({ entity: "threshold", verb, quota, resource, percent });
      }
    }
  }
}
