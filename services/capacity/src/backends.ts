import type { KubeClient } from "@paddock/kube";
import type { Runtime } from "@paddock/runtime";
import type { CapacitySettings } from "./settings.ts";
import type { CapacityStore } from "./store/capacity-store.ts";
import type { World } from "./world.ts";

/** What the handlers and the leader's loops work with. */
export interface Backends extends Pick<Runtime, "clock" | "log" | "tracer"> {
  readonly settings: CapacitySettings;
  readonly client: KubeClient;
  readonly store: CapacityStore;
  readonly world: World;
}
