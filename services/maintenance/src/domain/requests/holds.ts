// What the cluster's side reports of a hold. It may have seen the hold before a cancellation, so
// each function looks it up again, and does nothing if it has left the phase that the news is about.
import type { Blocker, Cause } from "@paddock/runtime/cause";
import type { RequestTransaction } from "./book.ts";
import { type Failure, type Hold, type Phase, RESTORED } from "./request.ts";
import { rolloutBlocker } from "./rollout.ts";
import { enter, settle } from "./settle.ts";

export type HoldRef = Pick<Hold, "request" | "node">;

function inPhase(tx: RequestTransaction, ref: HoldRef, ...phases: Phase[]): Hold | undefined {
  const hold = tx.book.get(ref.request, ref.node);
  return hold && phases.includes(hold.phase) ? hold : undefined;
}

export function sameBlocker(a: Blocker | undefined, b: Blocker | undefined): boolean {
  return a?.reason === b?.reason && a?.message === b?.message && a?.ref === b?.ref;
}

export function blockHold(
  tx: RequestTransaction,
  ref: HoldRef,
  blocker: Blocker | undefined,
): void {
  const hold = inPhase(tx, ref, "waiting", "draining", "drained", "verifying", "returning");
  if (!hold || sameBlocker(hold.blocker, blocker)) return;
  tx.book.holds.put({ ...hold, blocker });
  settle(tx, hold.request);
}

/** Call it in the write that takes the slot. If it returns false, take none. */
export function startDrain(tx: RequestTransaction, ref: HoldRef): boolean {
  const hold = inPhase(tx, ref, "waiting");
  if (!hold || rolloutBlocker(tx.book, hold)) return false;
  enter(tx, { ...hold, wave: tx.book.requestOf(hold).wave.number }, "draining");
  settle(tx, hold.request);
  return true;
}

export function markDrained(tx: RequestTransaction, ref: HoldRef): void {
  const hold = inPhase(tx, ref, "draining");
  if (hold) enter(tx, hold, "drained");
}

/** The drain missed its deadline, or the node is gone. A hold with a slot gives it back first. */
export function failHold(tx: RequestTransaction, ref: HoldRef, failure: Failure): void {
  const hold = inPhase(tx, ref, "queued", "waiting", "draining", "drained", "quarantined");
  if (!hold) return;
  const hasSlot = hold.phase !== "queued" && hold.phase !== "waiting";
  recordFailure(tx, hold, { failure, phase: hasSlot ? "returning" : "failed" });
  settle(tx, hold.request);
}

export function recordFailure(
  tx: RequestTransaction,
  hold: Hold,
  { failure, phase, cause }: { failure: Failure; phase: Phase; cause?: Cause },
): Hold {
  const request = tx.book.requestOf(hold);
  if (!hold.failure) tx.book.requests.put({ ...request, failures: request.failures + 1 });
  return enter(tx, { ...hold, failure }, phase, cause);
}

/** Call it in the write in which the hold leaves the slot. */
export function markReturned(tx: RequestTransaction, ref: HoldRef): void {
  const hold = inPhase(tx, ref, "returning");
  if (!hold) return;
  const unfailed = hold.completion ? "succeeded" : "cancelled";
  const ended = enter(tx, hold, hold.failure ? "failed" : unfailed);
  if (hold.retry && !tx.book.requestOf(hold).cancellation) tryAgain(tx, ended);
  settle(tx, hold.request);
}

/** A quarantined node is still drained, so only its work is repeated. One found by a restore may not be. */
export function tryAgain(tx: RequestTransaction, hold: Hold, cause?: Cause): void {
  const { request, node, index, phase, attempt } = hold;
  const fresh = { request, node, index, phase, attempt: attempt + 1, enteredAtMs: {} };
  const from = hold.failure?.reason === RESTORED ? "draining" : "drained";
  if (phase === "quarantined") enter(tx, { ...fresh, wave: hold.wave }, from, cause);
  else enter(tx, fresh, "queued", cause);
}

/** Ends the soaks and the assignments whose time is up. */
export function passTime(tx: RequestTransaction): void {
  for (const hold of tx.book.assigned()) {
    if (tx.nowMs >= (hold.assignment?.expiresAtMs ?? Infinity)) unassign(tx, hold);
  }
  for (const { id, wave } of tx.book.requests.values()) {
    if (tx.nowMs >= (wave.soakEndsAtMs ?? Infinity)) settle(tx, id);
  }
}

/** A cancelled request keeps a node out only for as long as someone works on it. */
export function unassign(tx: RequestTransaction, hold: Hold): void {
  if (tx.book.requestOf(hold).cancellation) enter(tx, hold, "returning");
  else tx.book.holds.put({ ...hold, assignment: undefined });
}
