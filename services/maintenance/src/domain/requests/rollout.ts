// How many more of a request's nodes may leave service now, and why no more.
import type { Blocker } from "@paddock/runtime/cause";
import { formatDuration } from "@paddock/runtime/duration";
import type { Progress, RequestBook } from "./book.ts";
import { type Hold, OUT_OF_SERVICE, type Request, stateOf } from "./request.ts";

export function outOfService(progress: Progress): number {
  return OUT_OF_SERVICE.reduce((sum, phase) => sum + progress[phase], 0);
}

export function notStarted({ queued, waiting }: Progress): number {
  return queued + waiting;
}

export function roomIn(book: RequestBook, request: Request): number {
  if (stateOf(request) !== "running") return 0;
  return Math.min(
    request.rollout.maxUnavailable - outOfService(book.progress(request.id)),
    request.wave.size - book.startedInWave(request),
  );
}

/** What stops the whole request, whatever its nodes do. */
export function requestBlocker(request: Request): Blocker | undefined {
  const { id, pause, wave, rollout } = request;
  const ref = `request/${id}`;
  const state = stateOf(request);
  if (state === "unapproved") {
    const message = `needs approval: \`paddock maintenance approve ${id}\``;
    return { reason: "APPROVAL", message, ref };
  }
  if (state === "paused" && pause) {
    const message = `${pause.message}: \`paddock maintenance resume ${id}\` goes on`;
    return { reason: "PAUSED", message, ref };
  }
  if (state === "soaking") {
    const message = `wave ${wave.number} soaks for ${formatDuration(rollout.soakMs)}`;
    return { reason: "SOAK", message, ref };
  }
  return undefined;
}

/** Why the hold's own request does not let it take a slot now. */
export function rolloutBlocker(book: RequestBook, hold: Hold): Blocker | undefined {
  const request = book.requestOf(hold);
  if (roomIn(book, request) > 0) return undefined;
  const { id, wave, rollout } = request;
  const ref = `request/${id}`;
  const stopped = requestBlocker(request);
  if (stopped) return stopped;
  if (book.startedInWave(request) >= wave.size) {
    const name = wave.number === 1 ? "the canary" : `wave ${wave.number}`;
    return { reason: "WAVE", message: `waits for ${name} to finish`, ref };
  }
  const message = `the request allows ${rollout.maxUnavailable} of its nodes out of service at once`;
  return { reason: "MAX_UNAVAILABLE", message, ref };
}

/** Why a hold is where it is, for whoever asks. */
export function holdBlocker(book: RequestBook, hold: Hold): Blocker | undefined {
  if (hold.phase !== "queued" && hold.phase !== "waiting") return hold.blocker;
  const blocker = rolloutBlocker(book, hold) ?? hold.blocker;
  if (blocker || hold.phase === "waiting") return blocker;
  return { reason: "TURN", message: "earlier nodes go first", ref: `request/${hold.request}` };
}
