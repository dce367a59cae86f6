import type { Workload } from "../domain/pods.ts";

/** What the leader counts for upstream's metrics. */
export interface Counters {
  transitionFailed(profile: string): void;
  /** The profile has entered `in-maintenance`. One workload for each pod that the node had. */
  shuffled(profile: string, workloads: readonly Workload[]): void | Promise<void>;
}
