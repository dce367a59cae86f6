import type {
  CapacityGroup,
  ClusterNode,
  MachineType,
  NodeClass,
  PoolSizing,
} from "@paddock/capacity-model";
import type { Blocker, Cause } from "@paddock/runtime/cause";
import type { PoolEntry } from "./catalog.ts";
import type { Picture } from "./picture.ts";
import type { Registry } from "./registry.ts";
import type { Claim, NodeState, PoolState, SizeChange } from "./rows.ts";

type Verb = "created" | "updated" | "deleted";

export type Event =
  | {
      readonly type: "node.joined" | "node.updated" | "node.edited" | "node.reclassified";
      readonly picture: Picture;
      readonly node: ClusterNode;
      readonly previousClass?: NodeClass | undefined;
    }
  | { readonly type: "node.left"; readonly state: NodeState }
  | { readonly type: "pool.created" | "pool.updated"; readonly entry: PoolEntry }
  | { readonly type: "pool.deleted"; readonly state: PoolState }
  | { readonly type: "pool.resized"; readonly entry: PoolEntry; readonly change: SizeChange }
  | {
      readonly type: "pool.short" | "pool.satisfied";
      readonly sizing: PoolSizing;
      readonly blocker: Blocker | undefined;
    }
  | { readonly type: `reservation.${Verb}`; readonly group: CapacityGroup }
  | { readonly type: `machine_type.${Verb}`; readonly machineType: MachineType }
  | { readonly type: `claim.${"granted" | "released" | "expired"}`; readonly claim: Claim };

/** One decision's view of the world, and all that it may do beyond changing the registry. */
export interface Transaction {
  readonly registry: Registry;
  readonly nowMs: number;
  readonly cause: Cause;

  /** With the changes that this decision has made so far. After one, it costs a pass over the nodes. */
  picture(): Picture;
  /** Unlike any text that it returned before the last event. */
  nextVersion(): string;
  emit(event: Event, cause?: Cause): void;
  /** Tells the store that its restore has been made up for. */
  finishRecovery(): void;
}
