import type { Meter } from "@opentelemetry/api";
import { amountOf, UNIT } from "@paddock/resources";
import { objectCounter } from "@paddock/runtime";
import type { Admission, Outcome } from "./domain/admitting.ts";
import type { ClaimResult } from "./domain/claiming.ts";
import { type Ledger, limitsOf } from "./domain/ledger.ts";
import type { Repairs } from "./domain/recounting.ts";
import { quotaKey, type Violation } from "./domain/rows.ts";

type DenialLabels = { namespace: string; quota: string; enforced: boolean };

export interface Counters {
  admission(admission: Admission, outcome: Outcome): void;
  claim(result: ClaimResult): void;
  repairs(repairs: Repairs): void;
}

export function reportMetrics(meter: Meter, ledger: Ledger): Counters {
  observeLedger(meter, ledger);
  const counter = (name: string, description: string) => meter.createCounter(name, { description });
  const admissions = counter("paddock_quota_admissions_total", "Requests by kind and result.");
  const countDenial = objectCounter<DenialLabels>(meter, "paddock_quota_denials_total", {
    description: "Denials by the quota that made them.",
    exists: ({ namespace, quota: name }) => !!ledger.quotas.get(quotaKey({ namespace, name })),
  });
  const repairs = counter("paddock_quota_repairs_total", "Charges changed by a fresh read.");

  const count = (kind: string, pending: boolean, violations: readonly Violation[]): void => {
    admissions.add(1, { kind, result: pending ? "not_ready" : resultOf(violations[0]) });
    for (const { quotaNamespace: namespace, quotaName: quota, enforced } of violations) {
      countDenial({ namespace, quota, enforced });
    }
  };
  return {
    admission({ wanted, newPod }, outcome) {
      const other = wanted.traits === undefined ? "objects" : "resize";
      count(newPod ? "pod" : other, outcome.kind === "pending", violationsOf(outcome));
    },
    claim: ({ pending, violation }) =>
      count("claim", Boolean(pending), violation ? [violation] : []),
    repairs({ lapsed, corrected }) {
      repairs.add(lapsed, { cause: "lapse" });
      repairs.add(corrected, { cause: "drift" });
    },
  };
}

/** Gauges read memory as it stands, so that a scrape works while the database does not. */
function observeLedger(meter: Meter, ledger: Ledger): void {
  const gauge = (name: string, description: string) =>
    meter.createObservableGauge(name, { description });
  const hard = gauge("paddock_quota_hard", "A quota's limit, in cores, bytes or items.");
  const used = gauge("paddock_quota_used", "What a quota's subtree holds, in the same unit.");
  const reservations = gauge("paddock_quota_reservations", "Admitted writes not yet seen.");
  const claims = gauge("paddock_quota_claims", "Claims that are held.");
  const synced = gauge("paddock_quota_cluster_synced", "1 once the ledger may admit.");

  meter.addBatchObservableCallback(
    (result) => {
      for (const quota of ledger.quotas.values()) {
        const usage = ledger.usedOf(quota);
        for (const [resource, limit] of limitsOf(quota)) {
          const labels = { namespace: quota.namespace, quota: quota.name, resource };
          result.observe(hard, inUnits(limit), labels);
          result.observe(used, inUnits(amountOf(usage, resource)), labels);
        }
      }
      result.observe(reservations, ledger.reservedCharges.size);
      result.observe(claims, ledger.claims.size);
      result.observe(synced, Number(ledger.synced));
    },
    [hard, used, reservations, claims, synced],
  );
}

function violationsOf(outcome: Outcome): readonly Violation[] {
  if (outcome.kind === "admitted") return outcome.audited;
  return outcome.kind === "denied" ? [outcome.violation] : [];
}

function resultOf(violation: Violation | undefined): string {
  if (!violation) return "allowed";
  return violation.enforced ? "denied" : "audited";
}

function inUnits(milli: bigint): number {
  return Number(milli) / Number(UNIT);
}
