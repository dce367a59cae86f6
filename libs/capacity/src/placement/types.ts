import type { Vector } from "@paddock/resources";
import type { PodRecord } from "../records.ts";
import type { Limit, Obstacle } from "./obstacle.ts";

/** Something that an answer does not allow for. */
export interface Unmodelled {
  readonly reason:
    | "VOLUMES"
    | "RESOURCE_CLAIMS"
    | "RUNTIME_CLASS"
    | "NODE_NAME"
    | "PREEMPTION"
    | "SCHEDULER"
    | "SCHEDULING_GATES"
    | "NAMESPACE_LABELS"
    | "REVISION_LABEL"
    | "MALFORMED_OBJECTS"
    | "PLACEMENT_ORDER"
    | "COUNT_LIMIT";
  readonly message: string;
}

export interface FitOptions {
  /** Counts as if the pod also selected this pool's nodes. */
  readonly pool?: string | undefined;
  /** Counts as if the preemptible pods were gone. */
  readonly excludePreemptibles?: boolean | undefined;
}

export interface Fit {
  /** How many more copies the scheduler would bind. */
  readonly fits: number;
  /** By name. */
  readonly nodes: readonly NodeFit[];
  readonly limits: readonly Limit[];
  readonly unmodelled: readonly Unmodelled[];
}

export interface NodeFit {
  readonly node: string;
  readonly fits: number;
  /** Why it takes no more. */
  readonly obstacle: Obstacle;
}

export interface WhatIfOptions {
  /** Preemptible pods are not moved, and make way for those that are. */
  readonly excludePreemptibles?: boolean | undefined;
  /** Gives no room to pods that no controller would recreate. */
  readonly excludeUnowned?: boolean | undefined;
  /** Pending pods take their room first. Some may have come from an admitted drain. */
  readonly afterPending?: boolean | undefined;
  /**
   * Nodes that are already to be drained or removed. They take no pod, and their pods go first.
   * Those that needed the room on the nodes asked about count as unplaced.
   */
  readonly admitted?: Iterable<string> | undefined;
}

export interface WhatIf {
  /** Whether every displaced pod has a place. */
  readonly fits: boolean;
  /** One way to place them, by pod. The scheduler may choose another. */
  readonly moves: readonly Move[];
  readonly unplaced: readonly UnplacedPod[];
  /** What the unplaced pods request. */
  readonly shortfall: Vector;
  /** The nodes' pods that no controller would recreate. */
  readonly unowned: readonly PodRecord[];
  readonly unmodelled: readonly Unmodelled[];
}

export interface Move {
  readonly pod: PodRecord;
  readonly to: string;
}

export interface UnplacedPod {
  readonly pod: PodRecord;
  /** What stops it on the nodes that remain. */
  readonly limits: readonly Limit[];
  readonly message: string;
}

export interface Stranded {
  /** The commonest requests, which cover 95% of the pool's pods. With none, nothing is stranded. */
  readonly usual: readonly UsualPod[];
  /** On the active nodes. */
  readonly free: Vector;
  /** The part of `free` that the usual pods cannot use. */
  readonly stranded: Vector;
  /** The nodes that strand anything, by name. */
  readonly nodes: readonly StrandedNode[];
}

export interface UsualPod {
  readonly request: Vector;
  readonly pods: number;
}

export interface StrandedNode {
  readonly node: string;
  readonly free: Vector;
  readonly stranded: Vector;
}
