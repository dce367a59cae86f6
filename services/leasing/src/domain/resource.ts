import type { Labels, LifeCycle, StepName } from "./config.ts";
import { isFinalState, STATE } from "./states.ts";

export type UserData = Readonly<Record<string, string>>;

export interface Resource {
  readonly name: string;
  readonly type: string;
  readonly state: string;
  readonly origin: "config" | "api" | "dynamic";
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
  readonly failure?: StepFailure;
}

export interface NewResource extends Pick<
  Resource,
  "name" | "type" | "state" | "origin" | "labels"
> {
  readonly userData?: UserData;
}

export interface Holder {
  readonly leaseId: string;
  readonly owner: string;
  /** The state that the resource was granted from. */
  readonly takenFrom: string;
  /** The resource that this one went into, if it is held for its `needs`. */
  readonly partOf?: string;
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
  readonly updatedAtMs: number;
  readonly version: number;
}

export function etagOf({ updatedAtMs, version }: Resource | DynamicType): string {
  return `${updatedAtMs.toString(36)}-${version}`;
}

export function isRetiring({ holder, state, failure }: Resource): boolean {
  return isFinalState(holder?.takenFrom ?? state) || failure?.step === "teardown";
}

/** No release will bring it back: that takes an operator, or the end of another resource. */
export function isOutOfService({ state, holder }: Resource): boolean {
  return holder ? holder.partOf !== undefined : state === STATE.quarantined;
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
