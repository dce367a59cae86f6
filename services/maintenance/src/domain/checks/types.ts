import type { KubeObject, ObjectRef } from "@paddock/kube/objects";
import type { Secret, State } from "../config.ts";
import type { Subject, Template } from "../template/types.ts";

export type Labels = Readonly<Record<string, string>>;

/** What plugins read of a Node. */
export interface PluginNode {
  readonly name: string;
  readonly labels: Labels;
  readonly annotations: Labels;
  readonly conditions: readonly { readonly type: string; readonly status: string }[];
}

/** What checks ask of the whole cluster. No answer may take a scan of every node. */
export interface Fleet {
  readonly size: number;
  /** The distinct values of a label; with `profile`, among nodes whose profile label names it. */
  labelValues(key: string, profile?: string): { has(value: string): boolean } & Iterable<string>;
  /** The nodes that `maxMaintenance` counts. */
  maintained(): Iterable<MaintainedNode>;
  /** How many nodes' annotations have the profile in that state. */
  countIn(profile: string, state: State): number;
  /** Whether a pod on the node prefers operational nodes. */
  hasMarkedPod(node: string): boolean;
  /** Any node that is `maintenance-required` in the profile and has no such pod. */
  waitingWithoutMarkedPod(profile: string): string | undefined;
}

export interface MaintainedNode {
  readonly name: string;
  readonly labels: Labels;
  /** The names in its profile label. */
  readonly profiles: readonly string[];
  /** The profile's last transition, or the newest of any. If undefined, it counts as recent. */
  transitionMs(profile?: string): number | undefined;
}

export interface CheckContext extends Subject {
  readonly nowMs: number;
  readonly fleet: Fleet;
  readonly facts: Facts;
}

export interface Verdict {
  readonly passed: boolean;
  /** What was found, as a phrase for people: `label zone is "a", not "b"`. */
  readonly reason: string;
  /** Upstream's `info` in `/api/v1/info`. */
  readonly info: Readonly<Record<string, unknown>>;
  /** The check could not decide. `reason` says why. */
  readonly error?: true;
  /** The object that decided, if not the node. */
  readonly ref?: ObjectRef;
}

export interface Check {
  readonly name: string;
  readonly type: string;
  /** What must be fetched before it is evaluated. */
  readonly probe?: Probe | undefined;
  evaluate(context: CheckContext): Verdict;
}

export interface CheckChain {
  readonly expression: string;
  /** Each check that it mentions, once. */
  readonly checks: readonly Check[];
  holds(passed: (name: string) => boolean): boolean;
  /** The checks that make it false: in `a && !b`, `a` if it failed and `b` if it passed. */
  blame(passed: (name: string) => boolean): ReadonlySet<string>;
}

export type Probe = PrometheusProbe | StaggerProbe | ObjectProbe | KubernikusProbe;

export interface PrometheusProbe {
  readonly kind: "prometheus";
  readonly url: Secret;
  readonly query: string;
}

export interface StaggerProbe {
  readonly kind: "stagger";
  readonly namespace: string;
  readonly leaseNames: readonly string[];
  readonly durationMs: number;
}

export interface ObjectProbe {
  readonly kind: "object";
  readonly target: ObjectTarget;
}

export interface KubernikusProbe {
  readonly kind: "kubernikus";
  readonly cluster: string;
  readonly secret?: { readonly namespace: string; readonly name: string } | undefined;
  /** In place of the address that the region implies. */
  readonly url?: string | undefined;
}

/** An object whose name may depend on the node. */
export interface ObjectTarget {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: Template | undefined;
  readonly name: Template;
}

/** What a probe found. */
export type Fact =
  | { readonly kind: "prometheus"; readonly value: number; readonly warnings: readonly string[] }
  | { readonly kind: "stagger"; readonly leases: readonly StaggerLease[] }
  | { readonly kind: "object"; readonly ref: ObjectRef; readonly object: KubeObject | undefined }
  | { readonly kind: "kubernikus"; readonly wantedNodes: number }
  | { readonly kind: "failure"; readonly message: string };

export interface StaggerLease {
  readonly name: string;
  /** It is taken until then. -Infinity for a Lease that does not exist. */
  readonly takenUntilMs: number;
}

/** For one node in one profile, by the name of the check. */
export type Facts = ReadonlyMap<string, Fact>;

export const NO_FACTS: Facts = new Map();
