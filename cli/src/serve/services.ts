import { capacitySettings } from "@paddock/capacity/settings";
import { consoleSettings } from "@paddock/console/settings";
import { graphSettings } from "@paddock/graph/settings";
import { leasingSettings } from "@paddock/leasing/settings";
import { maintenanceSettings } from "@paddock/maintenance/settings";
import { quotaSettings } from "@paddock/quota/settings";
import type { Service } from "@paddock/runtime";
import type { Settings } from "@paddock/runtime/settings";

export interface ServiceEntry {
  readonly name: string;
  /** From a light module, since every command's start pays for it. */
  readonly settings: Settings<object>;
  load(): Promise<Service>;
}

/** Every service, in the order in which they start. */
export const SERVICES: readonly ServiceEntry[] = [
  {
    name: "leasing",
    settings: leasingSettings,
    load: async () => (await import("@paddock/leasing")).leasing,
  },
  {
    name: "maintenance",
    settings: maintenanceSettings,
    load: async () => (await import("@paddock/maintenance")).maintenance,
  },
  {
    name: "capacity",
    settings: capacitySettings,
    load: async () => (await import("@paddock/capacity")).capacity,
  },
  {
    name: "graph",
    settings: graphSettings,
    load: async () => (await import("@paddock/graph")).graph,
  },
  {
    name: "quota",
    settings: quotaSettings,
    load: async () => (await import("@paddock/quota")).quota,
  },
  {
    name: "console",
    settings: consoleSettings,
    load: async () => (await import("@paddock/console")).consoleService,
  },
];

export function needsCluster({ settings }: ServiceEntry): boolean {
  return "kubeconfig" in settings;
}
