import type { Blocker, Caller, Cause } from "@paddock/runtime/cause";
import type { Labels, LifeCycle, Mirror, StepName } from "./config.ts";
import { isFinalState, STATE } from "./states.ts";

export type UserData = Readonly<Record<string, string>>;

export interface Resource {
  readonly name: string;
  readonly type: string;
  readonly state: string;
  readonly origin: "config" | "api" | "dynamic" | "node";
  /** The state that its entry starts resources in, which tells whether use leaves it dirty. */
  readonly initialState: string;
  readonly labels: Labels;
  readonly userData: UserData;
  readonly updatedAtMs: number;
  /** Counts writes. */
  readonly version: number;
  readonly holder?: Holder;
  /** When it is retired if nobody holds it then. */
  readonly expiresAtMs?: number;
  /** The config dropped it, or gave its name to another type, while it was held. */
  readonly leaving?: { readonly successor?: NewResource };
  /** The set-up step has succeeded. */
  readonly setUp?: true;
  /** That was after the backup that the store was restored from, so what it made is not on record. */
  readonly setUpUnrecorded?: true;
  readonly failure?: StepFailure;
  readonly node?: NodeFacts;
  /** The trace that made it dirty, which its next step joins. */
  readonly trace?: Cause["trace"];
  readonly lastEdit?: Edit;
}

/** Who changed a resource or a dynamic type through the API. */
export interface Edit {
  readonly action: "created" | "updated" | "quarantine-lifted" | "deleted";
  readonly caller: Caller;
  readonly atMs: number;
}

export interface NodeFacts {
  readonly uid: string;
  readonly pool: string;
  /** It runs no pods but DaemonSets'. */
  readonly empty: boolean;
  /** Why it can go to no new user. */
  readonly obstacle?: Blocker;
}

/** A type that mirrors a pool, with what capacity last said of that pool. */
export interface NodeType extends Mirror {
  readonly type: string;
  /** The most nodes that capacity could grow it to. Unset until capacity has answered. */
  readonly growthLimit?: number;
  readonly newNodeLabels?: Labels;
  /** Why its nodes may be out of date. */
  readonly blocker?: Blocker;
}

/** A claim in capacity that keeps a node in its pool while it is held. */
export interface Pin {
  /** Never used twice, so that a late release cannot undo a later pin. */
  readonly name: string;
  /** The node must be empty, and is tainted for its holder. */
  readonly exclusive: boolean;
  readonly made?: true;
}

export interface NewResource extends Pick<
  Resource,
  "name" | "type" | "state" | "origin" | "labels"
> {
  readonly userData?: UserData;
}

/** A lease that holds the resource, or a waiter that has been offered it. */
export interface Holder {
  readonly leaseId: string;
  readonly owner: string;
  /** The state that the resource was granted from. */
  readonly takenFrom: string;
  /** The resource that this one went into, if it is held for its `needs`. */
  readonly partOf?: string;
  readonly pin?: Pin;
  /** What the step that holds it waits for. */
  readonly blocker?: Blocker;
}

export interface StepFailure {
  readonly step: StepName;
  readonly attempts: number;
  readonly message: string;
  /** Unset in quarantine. */
  readonly retryAtMs?: number;
}

export interface DynamicType {
  readonly name: string;
  readonly origin: "config" | "api";
  readonly lifeCycle: LifeCycle;
  /** It goes with its last resource. */
  readonly removing?: true;
  readonly lastEdit?: Edit;
  readonly updatedAtMs: number;
  readonly version: number;
}

export function etagOf({ updatedAtMs, version }: Resource | DynamicType): string {
  return `${updatedAtMs.toString(36)}-${version}`;
}

export function isRetiring({ holder, state, failure }: Resource): boolean {
  return isFinalState(holder?.takenFrom ?? state) || failure?.step === "teardown";
}

/** It is free, but is a node that can go to no user now. */
export function isBarred({ state, holder, node }: Resource): boolean {
  return node?.obstacle !== undefined && state === STATE.free && !holder;
}

export function isIdleIn(resource: Resource, state: string): boolean {
  return resource.state === state && !resource.holder && !isBarred(resource);
}

/** No release will bring it back: that takes an operator, or the end of something else. */
export function isOutOfService(resource: Resource): boolean {
  const { state, holder } = resource;
  return holder ? holder.partOf !== undefined : state === STATE.quarantined || isBarred(resource);
}

/** It is free, or should be once someone has cleaned it. */
export function isSpare(resource: Resource): boolean {
  if (isRetiring(resource)) return false;
  return resource.holder ? resource.state === STATE.cleaning : resource.state !== STATE.quarantined;
}

/** When an idle dynamic resource is due to be retired. */
export function retirementOf(resource: Resource): number | undefined {
  const idle = resource.origin === "dynamic" && !resource.holder && isSpare(resource);
  // Replacing one that keeps failing would start its count of attempts afresh.
  return idle && !resource.failure ? resource.expiresAtMs : undefined;
}
