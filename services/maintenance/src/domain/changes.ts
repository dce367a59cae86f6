import type { Blocker, Cause } from "@paddock/runtime/cause";
import type { State } from "./config.ts";
import type { RequestChange } from "./requests/book.ts";
import type { Freeze, MassFailure, Slot, StoredBudget } from "./rows.ts";

/** News, from which an event and a line of history are made. Its type is `<kind>.<verb>`. */
export type Change = RequestChange | EngineChange;

export type EngineChange = NodeChange | SlotChange | DrainChange | BudgetChange | FleetChange;

export type NodeChange = { readonly kind: "node"; readonly node: string } & (
  | {
      readonly verb: "transitioned";
      readonly profile: string;
      readonly from: State;
      readonly to: State;
      /** How long it was in `from`. Unknown for `operational`. */
      readonly tookMs: number | undefined;
    }
  | { readonly verb: "corrupt"; readonly message: string }
);

export interface SlotChange {
  readonly kind: "slot";
  /** `adopted` is for a node that was found out of service already. */
  readonly verb: "taken" | "adopted" | "freed";
  readonly node: string;
  /** For `freed`, with its last holders. */
  readonly slot: Slot;
  /** For `freed`: how long the node was out. */
  readonly tookMs?: number | undefined;
}

export interface DrainChange {
  readonly kind: "drain";
  /** `overdue` is a holder's deadline passing. `stopped` is an end with pods left. */
  readonly verb: "started" | "blocked" | "overdue" | "finished" | "stopped";
  readonly node: string;
  readonly slot: Slot;
  readonly blocker?: Blocker | undefined;
  /** For `overdue`: whose deadline it was, and what follows. */
  readonly message?: string | undefined;
  /** Since the drain started. */
  readonly tookMs: number;
}

export interface BudgetChange {
  readonly kind: "budget";
  readonly verb: "created" | "updated" | "deleted";
  readonly budget: StoredBudget;
  readonly cause: Cause;
}

export type FleetChange = { readonly kind: "fleet" } & (
  | { readonly verb: "frozen" | "resumed"; readonly freeze: Freeze; readonly cause: Cause }
  | { readonly verb: "failing" | "recovered"; readonly massFailure: MassFailure }
);
