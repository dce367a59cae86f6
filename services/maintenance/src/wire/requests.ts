import { durationFromMs } from "@paddock/api/common";
import type * as Api from "@paddock/api/maintenance";
import type { Progress } from "../domain/requests/book.ts";
import {
  type Act,
  type Hold,
  type Phase,
  PHASES,
  type Request,
  stateOf,
} from "../domain/requests/request.ts";
import { requestBlocker } from "../domain/requests/rollout.ts";
import { FAILURE_ACTIONS, holdPhase, requestState, TIMEOUT_ACTIONS } from "./enums.ts";

export const timeOf = (ms: number | undefined) => (ms === undefined ? undefined : new Date(ms));
export const durationOf = (ms: number | undefined) =>
  ms === undefined ? undefined : durationFromMs(Math.max(0, ms));

export function actMessage({ caller, atMs }: Act): Api.Act {
  return { caller, time: new Date(atMs) };
}

export function requestMessage(
  request: Request,
  progress: Progress,
  blocker = requestBlocker(request),
): Api.MaintenanceRequest {
  const { id, owner, caller, reason, selector, drain, rollout, wave, pause, end } = request;
  const { needsApproval, approval, cancellation, work } = request;
  return {
    id,
    owner,
    caller,
    reason,
    selector,
    state: requestState(stateOf(request)),
    drain: {
      skipPreflight: !drain.preflight,
      timeout: durationOf(drain.timeoutMs),
      onTimeout: TIMEOUT_ACTIONS[drain.onTimeout],
      waitForPods: drain.waitForPods ?? "",
      gracePeriod: durationOf(drain.gracePeriodMs),
      allowPending: drain.allowPending ?? false,
      revokeAfter: durationOf(drain.revokeAfterMs),
    },
    work: work && {
      runObjects: work.runObjects,
      verifyObjects: work.verifyObjects,
      namespace: work.namespace ?? "",
      timeout: durationOf(work.timeoutMs),
    },
    rollout: {
      maxUnavailable: `${rollout.maxUnavailable}`,
      canary: rollout.canary,
      growth: rollout.growth,
      soak: durationOf(rollout.soakMs),
      maxFailures: rollout.maxFailures,
      onFailure: FAILURE_ACTIONS[rollout.onFailure],
    },
    progress: { total: PHASES.reduce((sum, phase) => sum + progress[phase], 0), ...progress },
    blocker,
    wave: {
      number: wave.number,
      size: wave.size,
      soakEndTime: end ? undefined : timeOf(wave.soakEndsAtMs),
    },
    needsApproval,
    approval: approval && actMessage(approval),
    pause: pause && { reason: pause.reason, message: pause.message, ...actMessage(pause) },
    cancellation: cancellation && actMessage(cancellation),
    createTime: new Date(request.createdAtMs),
    endTime: timeOf(end?.atMs),
  };
}

export function holdMessage(hold: Hold, blocker = hold.blocker): Api.Hold {
  const { request, node, phase, failure, attempt, wave = 0, assignment, completion } = hold;
  return {
    request,
    node,
    phase: holdPhase(phase),
    blocker,
    failure,
    phases: spansOf(hold).map((span) => ({
      phase: holdPhase(span.phase),
      startTime: new Date(span.startMs),
      duration: durationOf(span.tookMs),
    })),
    attempt,
    wave,
    assignment: assignment && {
      worker: assignment.worker,
      expireTime: new Date(assignment.expiresAtMs),
    },
    completion: completion && actMessage(completion),
  };
}

interface Span {
  readonly phase: Phase;
  readonly startMs: number;
  readonly tookMs: number | undefined;
}

/** Within an attempt, a hold only moves forward through the phases. */
export function spansOf({ enteredAtMs }: Hold): Span[] {
  const entered = PHASES.flatMap((phase) => {
    const startMs = enteredAtMs[phase];
    return startMs === undefined ? [] : { phase, startMs };
  });
  return entered.map(({ phase, startMs }, index) => {
    const next = entered[index + 1];
    return { phase, startMs, tookMs: next && Math.max(0, next.startMs - startMs) };
  });
}
