import type { Selector, Taint, Vector } from "@paddock/resources";
import type { Labels } from "./records.ts";

/** Limits on a pool's size, all counted in shapes. */
export interface ScalingRules {
  readonly minIdle: number;
  readonly maxIdle: number;
  readonly minSize: number;
  readonly maxSize: number;
  /** From 1 to `maxIdle`, or 1 if that is 0. */
  readonly minScaleUpStep: number;
  readonly autoScaling: boolean;
}

/** The unit in which a pool is sized: a machine, or an equal part of one. */
export interface Shape {
  /** Empty if the pool declares none. */
  readonly resources: Vector;
  /** What a new node will carry. */
  readonly labels: Labels;
  readonly taints: readonly Taint[];
}

/** Spare room to keep, in pieces that must each fit on one node. The larger figure applies. */
export interface Headroom {
  readonly chunk: Vector;
  readonly chunks: number;
  /** Of what the pool's pods request. */
  readonly percent: number;
}

/** The object whose size is the pool's: one with a `/scale` subresource, or a Titus pool. */
export interface ScaleTarget {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

export interface Pool {
  readonly name: string;
  /** Without one, the pool holds the nodes whose pool label has its name. */
  readonly selector: Selector | undefined;
  readonly shape: Shape;
  readonly machineTypes: readonly string[];
  /** The shapes asked for, if any were. */
  readonly size: number | undefined;
  readonly requestedAtMs: number | undefined;
  /** Without them, any size is allowed and nothing scales by itself. */
  readonly rules: ScalingRules | undefined;
  readonly headroom: Headroom | undefined;
  readonly target: ScaleTarget | undefined;
  /** How long a new node may take to become usable before it counts as broken. */
  readonly bootstrapMs: number;
  /** How long after a resize, and how long a node must have been idle, before the pool shrinks. */
  readonly coolDownMs: number;
  /** Counts nodes labelled `node.titus.netflix.com/backend=kubelet`. */
  readonly includeKubeletBackend: boolean;
  /** Changes with every change to the pool: an etag or a resourceVersion. */
  readonly version: string;
}

/** A kind of machine. A node names its own in the label `node.kubernetes.io/instance-type`. */
export interface MachineType {
  readonly name: string;
  readonly resources: Vector;
  readonly labels: Labels;
}

/** A reservation of `count` times `resources` in a pool, for the pods that name it. */
export interface CapacityGroup {
  /** `<pool>buffer` is the pool's shared buffer. */
  readonly name: string;
  readonly pool: string;
  readonly resources: Vector;
  readonly count: number;
}
