// These rows are stored as JSON, so renaming a field changes the stored format.
import type { Blocker, Caller } from "@paddock/runtime/cause";
import type { Labels } from "./checks/types.ts";
import type { BudgetConfig, State } from "./config.ts";

/** A node that is out of service. It exists before the node is cordoned, and until it is back. */
export interface Slot {
  readonly node: string;
  /** As they were when it was taken. They place it in its domains once the Node is deleted. */
  readonly labels: Labels;
  readonly takenAtMs: number;
  readonly holders: readonly Holder[];
  /** The one drain that its holders share. */
  readonly drain?: Drain | undefined;
  /** Since when the Node has been deleted. The slot still counts for a while. */
  readonly goneAtMs?: number | undefined;
}

export interface Holder {
  readonly kind: "profile" | "request";
  /** The profile's name or the request's id. */
  readonly name: string;
  /** Whether `maxMaintenance` counts the node. Not for a profile that has only cordoned it. */
  readonly counted: boolean;
}

export interface Drain {
  readonly startedAtMs: number;
  /** Set once the node was found empty. */
  readonly endedAtMs?: number | undefined;
  /** The pod, or the PodDisruptionBudget, that it waits for. */
  readonly blocker?: Blocker | undefined;
  /** The holders whose deadline has passed, as `kind/name`. */
  readonly overdue: readonly string[];
}

/** What was last seen of a node's profiles. A node that is simply operational has no record. */
export interface NodeRecord {
  readonly node: string;
  /** The profiles that are not operational. */
  readonly states: readonly RecordedState[];
  /** Why its annotation cannot be read. */
  readonly corruption?: string | undefined;
  /** What a profile's last pre-flight or patch ran into. Only the leader can find that out. */
  readonly obstacle?: Blocker | undefined;
  readonly coolDown?: CoolDown | undefined;
}

/** A profile's attempt on the node was given up, and none takes it out of service for a while. */
export interface CoolDown {
  readonly profile: string;
  /** When the step that missed its deadline began, which tells this attempt from the next. */
  readonly startedAtMs: number;
  readonly untilMs: number;
  readonly cause: string;
}

export interface RecordedState {
  readonly profile: string;
  readonly state: State;
  readonly sinceMs: number;
}

/** A budget made through the API. */
export interface StoredBudget extends Omit<BudgetConfig, "selector"> {
  /** A label selector. "" covers every node. */
  readonly selector: string;
  readonly caller: Caller;
  readonly updatedAtMs: number;
}

export interface Freeze {
  readonly reason: string;
  readonly caller: Caller;
  readonly atMs: number;
}

export interface MassFailure {
  readonly sinceMs: number;
  /** As counted when the alert was raised. */
  readonly failingNodes: number;
  readonly totalNodes: number;
}

/** The one row for what holds across the fleet. */
export interface FleetSwitches {
  readonly freeze?: Freeze | undefined;
  readonly massFailure?: MassFailure | undefined;
}

/** As a blocker's `ref` and the cordon's annotation name it. */
export function holderRef({ kind, name }: Pick<Holder, "kind" | "name">): string {
  return `${kind}/${name}`;
}
