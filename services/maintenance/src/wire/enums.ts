import type {
  FailureAction,
  HoldPhase,
  NodeState,
  RequestState,
  TimeoutAction,
} from "@paddock/api/maintenance";
import type { State } from "../domain/config.ts";
import type * as Domain from "../domain/requests/request.ts";

export const NODE_STATES: Readonly<Record<State, NodeState>> = {
  operational: "NODE_STATE_OPERATIONAL",
  "maintenance-required": "NODE_STATE_MAINTENANCE_REQUIRED",
  "in-maintenance": "NODE_STATE_IN_MAINTENANCE",
};

export const TIMEOUT_ACTIONS: Readonly<Record<Domain.DrainOptions["onTimeout"], TimeoutAction>> = {
  fail: "TIMEOUT_ACTION_FAIL",
  force: "TIMEOUT_ACTION_FORCE",
  wait: "TIMEOUT_ACTION_WAIT",
};

export const FAILURE_ACTIONS: Readonly<Record<Domain.RolloutOptions["onFailure"], FailureAction>> =
  {
    keep: "FAILURE_ACTION_KEEP",
    return: "FAILURE_ACTION_RETURN",
  };

const upper = <Word extends string>(word: Word) => word.toUpperCase() as Uppercase<Word>;

export function holdPhase(phase: Domain.Phase): HoldPhase {
  return `HOLD_PHASE_${upper(phase)}`;
}

export function requestState(state: Domain.RequestState): RequestState {
  return `REQUEST_STATE_${upper(state)}`;
}

/** Reads one of the tables above backwards. */
export function wordFor<Word extends string, Value>(
  table: Readonly<Record<Word, Value>>,
  value: Value | undefined,
): Word | undefined {
  return (Object.keys(table) as Word[]).find((word) => table[word] === value);
}
