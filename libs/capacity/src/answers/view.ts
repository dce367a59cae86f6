import type { Freshness, Problem, Origin } from "@paddock/api/capacity";
import type { Blocker } from "@paddock/api/common";
import type { Cluster } from "../cluster.ts";
import type { CapacityGroup, MachineType, Pool } from "../pool.ts";
import type { NodeRecord } from "../records.ts";
import { type PoolSizing, sizePools, type Sizing } from "../sizing/index.ts";
import { Snapshot, type SnapshotOptions } from "../snapshot.ts";

/** What other services hold on a node. */
export interface Holds {
  readonly pinnedFor: string;
  readonly draining: boolean;
}

const NO_HOLDS: Holds = { pinnedFor: "", draining: false };

/** A snapshot, and what only its maker knows about it. */
export interface View {
  readonly snapshot: Snapshot;
  /** Where a Watch goes on from. */
  readonly cursor: string;
  readonly staleness: { readonly message: string; readonly sinceMs: number } | undefined;
  /** Beside the cluster's malformed objects. */
  readonly problems: readonly Problem[];

  originOf(definition: Pool | MachineType | CapacityGroup): Origin;
  holdsOn(node: NodeRecord): Holds;
  sizing(): Sizing;
  blockerOf(sizing: PoolSizing): Blocker | undefined;
}

/** The view of a dump, whose definitions come from a file. */
export function staticView(cluster: Cluster, options: SnapshotOptions): View {
  const snapshot = new Snapshot(cluster, options);
  let sizing: Sizing | undefined;
  return {
    snapshot,
    cursor: "",
    staleness: undefined,
    problems: [],
    originOf: () => "ORIGIN_CONFIG",
    holdsOn: () => NO_HOLDS,
    sizing: () => (sizing ??= sizePools(snapshot)),
    blockerOf: () => undefined,
  };
}

export function problemsOf({ snapshot, problems }: View): Problem[] {
  const malformed = snapshot.cluster.malformed.map(({ objectKind, key, message }) => ({
    kind: objectKind,
    name: key,
    message,
  }));
  return [...malformed, ...problems];
}

export function freshnessOf(view: View): Freshness {
  const { staleness } = view;
  return {
    stale: staleness !== undefined,
    message: staleness?.message ?? "",
    staleTime: staleness && new Date(staleness.sinceMs),
    problemCount: problemsOf(view).length,
  };
}
