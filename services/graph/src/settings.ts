import { type KubeSettings, kubeSettings } from "@paddock/kube/settings";
import { setting, type Settings } from "@paddock/runtime/settings";

/** Durations are in milliseconds. */
export interface GraphSettings extends KubeSettings {
  readonly graphKeyFile?: string;
  readonly graphHistory: number;
  readonly graphHistoryLimit: number;
}

export const graphSettings: Settings<GraphSettings> = {
  ...kubeSettings,
  graphKeyFile: setting.path("encrypts stored manifests; by default, generated in the data dir", {
    placeholder: "FILE",
  }),
  graphHistory: setting.duration("how long ended runs are kept", { default: "168h" }),
  graphHistoryLimit: setting.integer("the most ended runs that are kept", {
    default: 1000,
    min: 1,
  }),
};
