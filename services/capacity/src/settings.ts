import { type KubeSettings, kubeSettings } from "@paddock/kube/settings";
import { setting, type Settings } from "@paddock/runtime/settings";

/** Durations are in milliseconds. */
export interface CapacitySettings extends KubeSettings {
  readonly capacityConfig?: string;
  readonly capacityInterval: number;
  readonly capacitySettle: number;
  readonly capacityRecovery: number;
}

export const capacitySettings: Settings<CapacitySettings> = {
  ...kubeSettings,
  capacityConfig: setting.path("pools, machine types and reservations; reloaded on change", {
    placeholder: "FILE",
  }),
  capacityInterval: setting.duration("how often targets are read, and a quiet cluster is sized", {
    default: "10s",
  }),
  capacitySettle: setting.duration("how long a need, or a node's mark, stands before a resize", {
    default: "2s",
  }),
  capacityRecovery: setting.duration("after a restore, how long taints stay and no pool shrinks", {
    default: "15m",
  }),
};
