// What people do to a request that is under way. Each is harmless to repeat.
import type { Cause } from "@paddock/runtime/cause";
import type { RequestTransaction } from "./book.ts";
import { tryAgain } from "./holds.ts";
import { refuse, type Refused, requestEnded } from "./refusals.ts";
import { hasEnded, type Hold, type Request } from "./request.ts";
import { enter, settle, updateRequest, whyPause } from "./settle.ts";

/** Without authentication everyone has this name, so it cannot tell two people apart. */
const LOCAL = "local";

const beingCancelled = ({ id }: Request): Refused => requestEnded(id, "is being cancelled");

export function approve(tx: RequestTransaction, request: Request, cause: Cause): Request | Refused {
  const { id, needsApproval, approval, cancellation } = request;
  const { caller } = cause;
  if (cancellation) return beingCancelled(request);
  if (!needsApproval || approval) return request;
  if (caller.name === request.caller.name && caller.name !== LOCAL) {
    const message = `${caller.name} made request ${id}, so someone else must approve it`;
    return refuse("SELF_APPROVAL", message, { request: id });
  }
  updateRequest(tx, "approved", { ...request, approval: { caller, atMs: tx.nowMs } }, cause);
  return settle(tx, id);
}

export function cancel(tx: RequestTransaction, request: Request, cause: Cause): Request {
  if (request.cancellation) return request;
  const cancellation = { caller: cause.caller, atMs: tx.nowMs };
  updateRequest(tx, "cancelling", { ...request, cancellation, pause: undefined }, cause);
  for (const hold of tx.book.holdsOf(request.id)) {
    // Pods must not come back to a node on which a command is still running.
    if (hasEnded(hold) || hold.phase === "returning" || hold.assignment) continue;
    const hasSlot = hold.phase !== "queued" && hold.phase !== "waiting";
    // Work that was never verified is not done.
    enter(tx, { ...hold, completion: undefined }, hasSlot ? "returning" : "cancelled", cause);
  }
  return settle(tx, request.id);
}

export function pause(
  tx: RequestTransaction,
  request: Request,
  cause: Cause,
  why: string,
): Request | Refused {
  if (request.cancellation) return beingCancelled(request);
  if (request.pause) return request;
  const { caller } = cause;
  const message = `paused by ${caller.name}${why && ` (${why})`}`;
  const paused: Request = {
    ...request,
    pause: { reason: "PAUSED_BY_CALLER", message, caller, atMs: tx.nowMs },
  };
  updateRequest(tx, "paused", paused, cause);
  return paused;
}

export function resume(
  tx: RequestTransaction,
  request: Request,
  cause: Cause,
  { skipFailed }: { readonly skipFailed: boolean },
): Request | Refused {
  const { id, wave } = request;
  if (request.cancellation) return beingCancelled(request);
  const failed = skipFailed ? [] : tx.book.holdsOf(id).filter(({ failure }) => failure);
  if (!request.pause && failed.length === 0) return request;
  const resumed: Request = {
    ...request,
    pause: undefined,
    failures: 0,
    // A wave that gets a node back is not over, and soaks again once it is.
    wave: failed.length > 0 ? { number: wave.number, size: wave.size } : wave,
  };
  if (skipFailed && whyPause(resumed, tx.book.progress(id))) {
    const message = `request ${id} cannot go on while its failed nodes stay out of service: complete them, try them again, or cancel it`;
    return refuse("NO_ROOM_LEFT", message, { request: id });
  }
  updateRequest(tx, "resumed", resumed, cause);
  for (const hold of failed) retry(tx, hold, cause);
  return settle(tx, id);
}

function retry(tx: RequestTransaction, hold: Hold, cause: Cause): void {
  if (hold.phase === "returning") tx.book.holds.put({ ...hold, retry: true });
  else tryAgain(tx, hold, cause);
}
