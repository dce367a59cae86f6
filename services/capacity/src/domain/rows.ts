// What is stored, as JSON: renaming a field here changes the stored format.
import type { NodeClass, ScaleTarget, ScalingRules } from "@paddock/capacity-model";
import type { Cause } from "@paddock/runtime/cause";
import type { Reason } from "./refusals.ts";

/** Kubernetes quantities by resource, or labels. */
export type Texts = Readonly<Record<string, string>>;

export type Origin = "nodes" | "api" | "config" | "titus";

/** A pool's definition, as it was given. */
export interface PoolSpec {
  readonly selector?: string | undefined;
  readonly shape?:
    | {
        readonly resources: Texts;
        readonly labels: Texts;
        readonly taints: readonly { key: string; value: string; effect: string }[];
      }
    | undefined;
  readonly machineTypes?: readonly string[] | undefined;
  readonly rules?: ScalingRules | undefined;
  readonly headroom?:
    { readonly chunk: Texts; readonly chunks: number; readonly percent: number } | undefined;
  readonly target?: ScaleTarget | undefined;
  readonly bootstrapMs?: number | undefined;
  readonly coolDownMs?: number | undefined;
  readonly includeKubeletBackend?: boolean | undefined;
}

export interface PoolRow {
  readonly name: string;
  readonly version: string;
  readonly spec: PoolSpec;
}

export interface MachineTypeRow {
  readonly name: string;
  readonly resources: Texts;
  readonly labels: Texts;
}

export interface ReservationRow {
  readonly pool: string;
  readonly name: string;
  readonly resources: Texts;
  readonly count: number;
}

export interface Demand {
  readonly pool: string;
  readonly count: number;
  /** Absent for whole nodes. */
  readonly resources?: Texts | undefined;
  readonly ref: string;
}

export interface Pin {
  readonly node: string;
  readonly nodeUid: string;
  /** Empty unless it is exclusive. */
  readonly holder: string;
  readonly ref: string;
}

export interface Drain {
  readonly node: string;
  /** The node's, when the claim was put. Empty if the node was unknown. */
  readonly pool: string;
  readonly allowPending: boolean;
  readonly ref: string;
}

/** It has one of the three. */
export interface Subject {
  readonly demand?: Demand | undefined;
  readonly pin?: Pin | undefined;
  readonly drain?: Drain | undefined;
}

export interface Claim extends Subject {
  readonly owner: string;
  readonly name: string;
  /** False for an exclusive pin that awaits its taint, and for a drain that awaits room. */
  readonly granted: boolean;
  readonly createdAtMs: number;
  /** Absent for a granted pin or drain. */
  readonly expiresAtMs?: number | undefined;
  readonly cause: Cause;
}

/** What was last recorded of a pool, whatever defines it. */
export interface PoolState {
  readonly name: string;
  readonly origin: Origin;
  /** Of its definition. */
  readonly version: string;
  readonly target?: ScaleTarget | undefined;
  /** The target's, as last read and in its own units. With no target, the last asked for. */
  readonly size?: number | undefined;
  readonly resizedAtMs?: number | undefined;
  /** Why the target could not be read. */
  readonly targetProblem?: string | undefined;
  readonly short: boolean;
}

/** The one row about the store itself. */
export interface Installation {
  /** Tells its lease taints from those of another store on the same cluster. */
  readonly id: string;
  /** The time of the restore that it is making up for, once it has read the cluster's taints. */
  readonly recoversFromMs?: number | undefined;
}

export interface NodeId {
  readonly name: string;
  readonly uid: string;
}

/** What was last recorded of a node. */
export interface NodeState extends NodeId {
  readonly pool: string;
  readonly nodeClass: NodeClass;
  /** When it took that class in that pool, or last lost a pin or drain. */
  readonly sinceMs: number;
  readonly etag: string;
  readonly idle: boolean;
  /** Of the resize that it came for, until its first change of class. */
  readonly trace?: Cause["trace"] | undefined;
}

/** Sizes are in the target's own units. */
export interface SizeChange {
  readonly from?: number | undefined;
  readonly to: number;
  readonly shapesPerUnit: number;
  readonly reason: "REQUESTED" | "AUTO_SCALED" | "EXTERNAL";
  readonly message: string;
  /** The idle nodes that are to go. */
  readonly nodes: readonly NodeId[];
  readonly cause: Cause;
}

/**
 * Each phase is stored before the step that follows it: `planned` before nodes are marked, `marked`
 * before they are named, and `writing` before the size is written.
 */
export type ResizePhase = "planned" | "marked" | "writing" | "done" | "failed";

/** The intent to change a target's size, and in the end its outcome. */
export interface Resize extends SizeChange {
  readonly id: string;
  readonly pool: string;
  /** Rises with each resize of the pool. */
  readonly serial: number;
  /** Of the definition under which it was planned. */
  readonly version: string;
  readonly target: ScaleTarget;
  readonly from: number;
  /** How many of the nodes that it adds have yet to join. */
  readonly awaitedNodes: number;
  readonly createdAtMs: number;
  readonly phase: ResizePhase;
  readonly phaseAtMs: number;
  readonly failure?: { readonly reason: Reason; readonly message: string } | undefined;
}

export function isOpen({ phase }: Resize): boolean {
  return phase !== "done" && phase !== "failed";
}

export function hasLapsed({ expiresAtMs = Infinity }: Claim, nowMs: number): boolean {
  return nowMs >= expiresAtMs;
}
