import type { Facts } from "./facts.ts";
import type { Placed } from "./faults.ts";
import type { Ref } from "./ref.ts";

export type GraphAction = "CREATE" | "UPDATE" | "PATCH" | "DELETE" | "STATUS" | "NOOP";
export type Propagation = "Background" | "Foreground" | "Orphan";

export interface Conditions {
  readonly readyWhen?: string | undefined;
  readonly failedWhen?: string | undefined;
}

interface Base extends Placed, Conditions {
  readonly id: string;
  readonly ref: Ref;
}

/** A manifest of a set. */
export interface ApplyStep extends Base {
  readonly type: "apply";
  /** Kept as text, which is sent as it is: parsing would round integers beyond 2^53. */
  readonly json: string;
  readonly facts: Facts;
  /** Its own annotations allow recreation. */
  readonly recreate?: true | undefined;
}

/** An object that has left its set. */
export interface PruneStep extends Base {
  readonly type: "prune";
  readonly facts: Facts;
  readonly uid: string | undefined;
}

/** A vertex of an explicit graph. */
export interface ActionStep extends Base {
  readonly type: "action";
  readonly action: GraphAction;
  readonly json: string;
  readonly originalJson: string;
  readonly dependencies: readonly string[];
  readonly propagation: Propagation;
  readonly removeFinalizers: readonly string[];
  readonly subresource: string;
  readonly runAfterFailure: boolean;
}

export type Step = ApplyStep | PruneStep | ActionStep;

export type Action = GraphAction | "APPLY";

export function actionOf(step: Step): Action {
  if (step.type === "action") return step.action;
  return step.type === "apply" ? "APPLY" : "DELETE";
}

/** A request that has been checked. A run stores it, as JSON. */
export type Work =
  | { readonly kind: "APPLY"; readonly steps: readonly ApplyStep[] }
  | { readonly kind: "DELETE" }
  | { readonly kind: "GRAPH"; readonly steps: readonly ActionStep[]; readonly root: string };
