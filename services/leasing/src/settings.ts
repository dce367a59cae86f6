import { type LinkSettings, linkSettings } from "@paddock/links/settings";
import { setting, type Settings } from "@paddock/runtime/settings";

/** Durations are in milliseconds. */
export interface LeasingSettings extends LinkSettings {
  readonly leasingConfig?: string;
  readonly leasingStandby: boolean;
  readonly leasingGrace: number;
  readonly leasingRecovery: number;
  readonly leasingHistory: number;
  readonly requestTtl: number;
}

export const leasingSettings: Settings<LeasingSettings> = {
  ...linkSettings,
  leasingConfig: setting.path("a Boskos config, bare or in its ConfigMap; reloaded on change", {
    placeholder: "FILE",
  }),
  leasingStandby: setting.flag("create and grant nothing until `paddock lease import` has run"),
  leasingGrace: setting.duration("how long holders get to renew after an outage", {
    default: "5m",
  }),
  leasingRecovery: setting.duration("how long holders get to reclaim after a restore", {
    default: "10m",
  }),
  leasingHistory: setting.duration("how long ended leases are kept", { default: "720h" }),
  requestTtl: setting.duration("how long a request keeps its place once its caller has gone", {
    default: "30s",
  }),
};
