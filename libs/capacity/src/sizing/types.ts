import type { Vector } from "@paddock/resources";
import type { Obstacle } from "../placement/obstacle.ts";
import type { Unmodelled } from "../placement/types.ts";
import type { ClusterNode, PodRecord, PodTemplate } from "../records.ts";

/** Room that someone has asked for ahead of any pod. */
export interface Demand {
  readonly pool: string;
  /** What it is for, as the answer should name it. */
  readonly ref: string;
  readonly count: number;
  /** What each piece needs: resources on any one node of the pool, a pod's place, or an idle node. */
  readonly each: { readonly resources: Vector } | { readonly pod: PodTemplate } | "node";
  /** From then on it is ignored. */
  readonly expiresAtMs?: number | undefined;
}

/** A node whose pods need room elsewhere. */
export interface Drain {
  readonly node: string;
  /** The pods of admitted drains are placed first. */
  readonly admitted: boolean;
}

export interface SizingOptions {
  readonly drains?: readonly Drain[] | undefined;
  /** Nodes that are in someone's use even when idle: they stay, and are not spare. */
  readonly pinned?: ReadonlySet<string> | undefined;
  readonly demand?: readonly Demand[] | undefined;
  /** Nodes that each pool's target has been asked for, by pool. It overrides the pool's `size`. */
  readonly replicas?: ReadonlyMap<string, number> | undefined;
  /** When an idle node became so. Without this, each has been idle for long enough. */
  readonly idleSinceMs?: ((node: ClusterNode) => number) | undefined;
  /** Why an idle node must stay, if it must. */
  readonly mustStay?: ((node: ClusterNode) => string | undefined) | undefined;
}

export interface Sizing {
  /** By name. */
  readonly pools: readonly PoolSizing[];
  /** Pending pods that no node has room for, and whose constraints rule out every pool. */
  readonly unclaimed: readonly UnclaimedPod[];
  /** One for each drain of a known node. */
  readonly drains: readonly DrainOutlook[];
}

export interface DrainOutlook {
  readonly node: string;
  /** The pools whose booting or recommended nodes its pods need. */
  readonly awaits: readonly string[];
  /** Its pods that have no room even then. */
  readonly unplaced: readonly { readonly pod: PodRecord; readonly message: string }[];
}

/** Sizes are in shapes. */
export interface PoolSizing {
  readonly pool: string;
  /** What has been asked for or, if nothing has, what the pool has. */
  readonly current: number;
  /** Within the rules, unless the pool is over `maxSize` and has too few idle nodes to give up. */
  readonly recommended: number;
  /** What `recommended` would be with no `maxSize`. */
  readonly needed: number;
  /** Of a new node. */
  readonly shapesPerNode: number;
  /** What a new node has left for pods once its DaemonSets run. */
  readonly usablePerNode: Vector;
  readonly addNodes: number;
  /** The idle nodes that `recommended` does without, longest idle first. */
  readonly removeNodes: readonly string[];
  /** Every idle node, and why it goes or stays. */
  readonly idleNodes: readonly IdleNode[];
  /** What has no room even at the recommended size. */
  readonly unmet: readonly Unmet[];
  readonly reasons: readonly SizingReason[];
  readonly unmodelled: readonly Unmodelled[];
}

export type NeedKind =
  "DRAIN" | "PENDING_PODS" | "DEMAND" | "RESERVATION" | "HEADROOM" | "MIN_IDLE";

export interface SizingReason {
  readonly reason:
    | NeedKind
    | "BOOTING"
    | "OVERDUE"
    | "UNUSABLE_NODES"
    | "DAEMON_SETS"
    | "IGNORED_PODS"
    | "NO_SHAPE"
    | "UNPLACEABLE"
    | "MIN_SIZE"
    | "MAX_SIZE"
    | "SCALE_UP_STEP"
    | "IDLE_NODES"
    | "STEADY";
  readonly message: string;
}

export interface IdleNode {
  readonly node: string;
  readonly shapes: number;
  /** Only a SURPLUS node goes. */
  readonly reason: "SURPLUS" | "NEEDED" | "HELD" | "COOL_DOWN" | "MAX_IDLE" | "MIN_SIZE";
  readonly message: string;
}

export interface Unmet {
  readonly kind: NeedKind;
  /** A pod's `namespace/name`, a demand's `ref`, a reservation's name, or empty. */
  readonly ref: string;
  readonly count: number;
  /** Of each. */
  readonly request: Vector;
  /** What keeps it off a new node. Undefined if only the pool's `maxSize` does. */
  readonly obstacle: Obstacle | undefined;
  readonly message: string;
}

export interface UnclaimedPod {
  readonly pod: PodRecord;
  /** What keeps it off a new node of each pool. */
  readonly obstacles: ReadonlyMap<string, Obstacle>;
  readonly message: string;
}
