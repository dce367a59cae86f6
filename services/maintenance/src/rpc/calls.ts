// What every handler shares.
import type { MaintenanceServiceImplementation } from "@paddock/api/maintenance";
import { clusterUnavailable } from "@paddock/kube";
import { parseSelector, type Selector, SelectorError } from "@paddock/resources";
import { type Call, type Clock, invalidField, refusalMapper } from "@paddock/runtime";
import type { Reason } from "../domain/requests/refusals.ts";
import type { Inspector } from "../reconciler/inspector.ts";
import type { MaintenanceStore } from "../store/maintenance-store.ts";

export type Handlers<Method extends keyof MaintenanceServiceImplementation> = Pick<
  MaintenanceServiceImplementation<Call>,
  Method
>;

export interface Backends {
  readonly store: MaintenanceStore;
  readonly inspector: Inspector;
  readonly clock: Clock;
}

export const accepted = refusalMapper<Reason>({
  AMBIGUOUS_REQUEST: "INVALID_ARGUMENT",
  ASSIGNMENT_LOST: "FAILED_PRECONDITION",
  BUDGET_NOT_FOUND: "NOT_FOUND",
  ETAG_MISMATCH: "ABORTED",
  HOLD_NOT_FOUND: "NOT_FOUND",
  INVALID_BUNDLE: "INVALID_ARGUMENT",
  LIMIT_EXCEEDED: "RESOURCE_EXHAUSTED",
  MANAGED_BY_CONFIG: "FAILED_PRECONDITION",
  NODE_NOT_DRAINED: "FAILED_PRECONDITION",
  NODE_NOT_FOUND: "NOT_FOUND",
  NOT_OWNER: "PERMISSION_DENIED",
  NO_NODES_SELECTED: "FAILED_PRECONDITION",
  NO_ROOM_LEFT: "FAILED_PRECONDITION",
  REQUEST_ENDED: "FAILED_PRECONDITION",
  REQUEST_NOT_FOUND: "NOT_FOUND",
  SELF_APPROVAL: "FAILED_PRECONDITION",
  WORK_UNDER_WAY: "FAILED_PRECONDITION",
});

/** A fleet that has not been read yet would look like an empty one. */
export function requireCluster({ problem }: Inspector): void {
  if (problem !== undefined) throw clusterUnavailable(problem);
}

export function selectorOf(text: string): Selector {
  const selector = parseSelector(text);
  if (selector instanceof SelectorError) throw invalidField("selector", selector.message);
  return selector;
}
