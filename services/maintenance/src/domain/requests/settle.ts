// What follows from any change to a request or to one of its holds.
import { type Cause, PADDOCK } from "@paddock/runtime/cause";
import type { Progress, RequestTransaction, RequestVerb } from "./book.ts";
import type { Hold, Outcome, Pause, Phase, Request } from "./request.ts";
import { notStarted, outOfService, roomIn } from "./rollout.ts";

/** What the service does by itself stays in the trace of the request that it serves. */
export function ownCause({ trace }: Request): Cause {
  return { caller: PADDOCK.caller, trace };
}

export function updateRequest(
  tx: RequestTransaction,
  verb: RequestVerb,
  request: Request,
  cause = ownCause(request),
): void {
  tx.book.requests.put(request);
  tx.emit({ kind: "request", verb, request, progress: tx.book.progress(request.id), cause });
}

export function enter(tx: RequestTransaction, before: Hold, phase: Phase, cause?: Cause): Hold {
  const hold: Hold = {
    ...before,
    phase,
    enteredAtMs: { ...before.enteredAtMs, [phase]: tx.nowMs },
    blocker: undefined,
    assignment: undefined,
  };
  tx.book.holds.put(hold);
  const request = tx.book.requestOf(hold);
  const progress = tx.book.progress(request.id);
  tx.emit({ kind: "hold", request, progress, hold, cause: cause ?? ownCause(request) });
  return hold;
}

/** Returns the request as that leaves it, which may be ended. */
export function settle(tx: RequestTransaction, id: string): Request {
  const { book } = tx;
  const current = (): Request => book.requestOf({ request: id });
  const progress = book.progress(id);
  const before = current();
  if (notStarted(progress) + outOfService(progress) === 0) return end(tx, before);
  if (before.cancellation) return before;
  if (notStarted(progress) + progress.quarantined > 0) pauseIfFailing(tx, before);
  if (notStarted(progress) > 0) {
    advanceWave(tx, current());
    promote(tx, current());
  }
  return current();
}

function end(tx: RequestTransaction, before: Request): Request {
  const progress = tx.book.progress(before.id);
  const holds = tx.book.holdsOf(before.id);
  const finished: Outcome = progress.failed > 0 ? "failed" : "succeeded";
  const outcome = before.cancellation ? "cancelled" : finished;
  const request: Request = { ...before, pause: undefined, end: { outcome, atMs: tx.nowMs } };
  updateRequest(tx, outcome, request);
  tx.book.remove(request.id);
  tx.emit({ kind: "archive", request, progress, holds, cause: ownCause(request) });
  return request;
}

function pauseIfFailing(tx: RequestTransaction, request: Request): void {
  if (request.pause) return;
  const why = whyPause(request, tx.book.progress(request.id));
  if (!why) return;
  const pause = { ...why, caller: PADDOCK.caller, atMs: tx.nowMs };
  updateRequest(tx, "paused", { ...request, pause });
}

export function whyPause(
  { failures, rollout, wave }: Request,
  progress: Progress,
): Pick<Pause, "reason" | "message"> | undefined {
  if (failures > 0 && rollout.canary > 0 && wave.number === 1) {
    return { reason: "CANARY_FAILED", message: "paused because the canary failed" };
  }
  if (failures >= rollout.maxFailures) {
    const message = `paused after ${failures} ${failures === 1 ? "failure" : "failures"}`;
    return { reason: "TOO_MANY_FAILURES", message };
  }
  const { quarantined } = progress;
  if (quarantined > 0 && quarantined === notStarted(progress) + outOfService(progress)) {
    return { reason: "ONLY_FAILED_LEFT", message: "paused because only failed nodes are left" };
  }
  if (quarantined >= rollout.maxUnavailable) {
    const message = "paused because failed nodes take up all of its max-unavailable";
    return { reason: "NO_ROOM_LEFT", message };
  }
  return undefined;
}

function advanceWave(tx: RequestTransaction, request: Request): void {
  const { id, wave, rollout, pause } = request;
  const progress = tx.book.progress(id);
  const inFlight = outOfService(progress) - progress.quarantined;
  if (pause || inFlight > 0 || tx.book.startedInWave(request) < wave.size) return;
  if (wave.soakEndsAtMs === undefined && rollout.soakMs > 0) {
    const soakEndsAtMs = tx.nowMs + rollout.soakMs;
    updateRequest(tx, "soaking", { ...request, wave: { ...wave, soakEndsAtMs } });
  } else if (tx.nowMs >= (wave.soakEndsAtMs ?? tx.nowMs)) {
    const size = Math.min(Math.ceil(wave.size * rollout.growth), notStarted(progress));
    updateRequest(tx, "advanced", { ...request, wave: { number: wave.number + 1, size } });
  }
}

/** Lets as many holds wait as could start. One that is blocked does not keep the next one back. */
function promote(tx: RequestTransaction, request: Request): void {
  const room = roomIn(tx.book, request);
  while (tx.book.unblocked(request.id) < room) {
    const next = tx.book.nextQueued(request.id);
    if (!next) return;
    enter(tx, next, "waiting");
  }
}
