import { type KubeSettings, kubeSettings } from "@paddock/kube/settings";
import { setting, type Settings } from "@paddock/runtime/settings";
import { type HierarchySettings, hierarchySettings } from "./hierarchy/settings.ts";

/** Durations are in milliseconds. */
export interface LedgerSettings {
  readonly quotaAudit: boolean;
  readonly quotaReservationTtl: number;
  readonly quotaResync: number;
  readonly quotaHistory: number;
  readonly quotaRecovery: number;
}

export interface QuotaSettings extends KubeSettings, HierarchySettings, LedgerSettings {}

export const quotaSettings: Settings<QuotaSettings> = {
  ...kubeSettings,
  ...hierarchySettings,
  quotaAudit: setting.flag("record what any quota would deny, and allow it"),
  quotaReservationTtl: setting.duration(
    "how long an admitted write may take to appear; keep it above the API server's request timeout",
    { default: "65s" },
  ),
  quotaResync: setting.duration("how often the ledger is checked against the whole cluster", {
    default: "5m",
  }),
  quotaRecovery: setting.duration(
    "after a restore, how long owners get to put their claims again before any new one is granted",
    { default: "1m" },
  ),
  quotaHistory: setting.duration("how long denials are kept", { default: "168h" }),
};
