import { type KubeSettings, kubeSettings } from "@paddock/kube/settings";
import { type LinkSettings, linkSettings } from "@paddock/links/settings";
import { setting, type Settings } from "@paddock/runtime/settings";

/** Durations are in milliseconds. */
export interface MaintenanceSettings extends KubeSettings, LinkSettings {
  readonly maintenanceConfig?: string;
  readonly maintenanceHistory: number;
  readonly maintenanceDeletedGrace: number;
  readonly maintenanceMassFailurePercent: number;
}

export const maintenanceSettings: Settings<MaintenanceSettings> = {
  ...kubeSettings,
  ...linkSettings,
  maintenanceConfig: setting.path(
    "a maintenance-controller config, bare or in its ConfigMap; reloaded on change",
    { placeholder: "FILE" },
  ),
  maintenanceHistory: setting.duration("how long the history of maintenance is kept", {
    default: "2160h",
  }),
  maintenanceDeletedGrace: setting.duration(
    "how long a node deleted during maintenance still counts against budgets",
    { default: "10m" },
  ),
  maintenanceMassFailurePercent: setting.integer(
    "the percentage of failing nodes that raises an alert",
    {
      default: 50,
      min: 1,
      max: 100,
    },
  ),
};
