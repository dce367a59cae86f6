import type { Blocker } from "@paddock/runtime/cause";
import type { ChainResult } from "./checks/chain.ts";
import type { Labels } from "./checks/types.ts";
import type { State } from "./config.ts";
import type { Hold } from "./requests/request.ts";
import type { Slot } from "./rows.ts";

/** Where a node stands. It takes no check to know. */
export interface NodeStatus {
  readonly node: string;
  readonly labels: Labels;
  /** The furthest of its profiles' states, or `in-maintenance` while a request has it out. */
  readonly state: State;
  readonly ready: boolean;
  readonly cordoned: boolean;
  /** For whom Paddock cordoned it, as `profile/NAME` and `request/ID`. Empty for another's cordon. */
  readonly cordonedFor: readonly string[];
  readonly runsPaddock: boolean;
  /** Why its annotation cannot be read. */
  readonly corruption: string | undefined;
  readonly profiles: readonly ProfileStatus[];
  readonly slot: Slot | undefined;
  /** Those that have not ended, oldest request first. */
  readonly holds: readonly Hold[];
}

export interface ProfileStatus {
  readonly name: string;
  readonly state: State;
  /** Undefined until the node's annotation has the profile. */
  readonly sinceMs: number | undefined;
}

/** What a pass over the node would find now. */
export interface Explanation {
  readonly status: NodeStatus;
  readonly atMs: number;
  readonly profiles: readonly ProfileReport[];
  /** All that holds the node where it is: its holds' blockers, then its profiles'. */
  readonly blockers: readonly Blocker[];
}

/** One profile's part in a pass. */
export interface ProfileReport {
  readonly name: string;
  /** As the pass began. */
  readonly state: State;
  readonly next: State;
  readonly error: string | undefined;
  readonly transitions: readonly TransitionReport[];
  readonly blockers: readonly Blocker[];
}

export interface TransitionReport {
  readonly target: State;
  /** The chain passed, and nothing else forbids the move. */
  readonly passed: boolean;
  readonly chain: ChainResult;
}
