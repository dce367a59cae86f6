// How a hold's bundles move on. A chore may outlast its hold, and even its request.
import type { Blocker } from "@paddock/runtime/cause";
import type { Ledger, Transaction } from "../ledger.ts";
import { blockHold, type HoldRef } from "../requests/holds.ts";
import type { Hold } from "../requests/request.ts";
import { ownCause, settle } from "../requests/settle.ts";
import { concludeVerification, concludeWork } from "../requests/work.ts";
import { type Chore, choreKey, type Step } from "./chore.ts";

/** A set that still cannot be deleted after this long is left to a person. */
const MOST_STUCK_MS = 24 * 3_600_000;

export function stepDue({ book }: Ledger, hold: Hold): Step | undefined {
  if (hold.phase === "verifying") return "verify";
  return hold.phase === "drained" && book.requestOf(hold).work?.runObjects ? "run" : undefined;
}

/** Pods must not come back to a node on which a Job may still be running. */
export function mayReturn(ledger: Ledger, ref: HoldRef): boolean {
  if (ledger.book.get(ref.request, ref.node)?.phase !== "returning") return false;
  return (ledger.chores.get(choreKey(ref))?.state ?? "stuck") === "stuck";
}

/** Whether its hold has moved on, so that its set is to be deleted. */
export function isLeftOver(ledger: Ledger, chore: Chore): boolean {
  const { request, node, state, attempt, step } = chore;
  if (state === "deleting" || state === "stuck") return false;
  const hold = ledger.book.get(request, node);
  if (hold?.attempt !== attempt) return true;
  return state === "failed" ? hold.phase !== "quarantined" : stepDue(ledger, hold) !== step;
}

export function dismissLeftOvers(tx: Transaction, node: string): void {
  for (const chore of tx.ledger.choresOn(node)) {
    if (isLeftOver(tx.ledger, chore)) moveTo(tx, chore, "deleting");
  }
}

/** A hold has one set at a time: its bundles may give their objects the same names. */
export function beginChore(
  tx: Transaction,
  { request: id, node }: HoldRef,
  given: { readonly labels: Chore["labels"]; setName(this: void, step: Step): string },
): void {
  const hold = tx.book.get(id, node);
  const step = hold && stepDue(tx.ledger, hold);
  if (!hold || !step || tx.ledger.chores.get(choreKey(hold))) return;
  const { caller, trace, work } = tx.book.requestOf(hold);
  if (!work) return;
  tx.ledger.chores.put({
    node,
    request: id,
    step,
    attempt: hold.attempt,
    set: given.setName(step),
    labels: given.labels,
    timeoutMs: work.timeoutMs,
    caller,
    trace,
    state: "applying",
    sinceMs: tx.nowMs,
  });
}

export function blockChore(tx: Transaction, chore: Chore, blocker: Blocker): void {
  if (!isCurrent(tx.ledger, chore) || chore.state === "stuck") return;
  const isDeletion = chore.state === "deleting" && blocker.reason === "RUN_UNDER_WAY";
  const message = isDeletion ? `waiting for the deletion of set ${chore.set}` : blocker.message;
  blockHold(tx, chore, { ...blocker, message });
}

/** The run has ended, with a `failure` or without. */
export function noteApplied(tx: Transaction, chore: Chore, failure: string | undefined): void {
  const hold = tx.book.get(chore.request, chore.node);
  if (!hold || !isCurrent(tx.ledger, chore) || isLeftOver(tx.ledger, chore)) return;
  moveTo(tx, chore, failure === undefined ? "deleting" : "failed");
  if (chore.step === "verify") concludeVerification(tx, hold, failure);
  else concludeWork(tx, hold, { failure, ...ownCause(tx.book.requestOf(hold)) });
  settle(tx, hold.request);
}

/** Returns whether that was the last of the chore. */
export function noteDeleted(tx: Transaction, chore: Chore, failure: string | undefined): boolean {
  if (!isCurrent(tx.ledger, chore)) return false;
  const { state, sinceMs, set } = chore;
  if (failure === undefined || (state === "stuck" && tx.nowMs >= sinceMs + MOST_STUCK_MS)) {
    tx.ledger.chores.delete(choreKey(chore));
    blockHold(tx, chore, undefined);
    return true;
  }
  if (state !== "stuck") moveTo(tx, chore, "stuck");
  // A run's id would make each try news.
  const message = `set ${set} cannot be deleted: ${failure.replace(/^run \S+ failed: /, "")}`;
  blockHold(tx, chore, { reason: "SET_NOT_DELETED", message, ref: `set/${set}` });
  return false;
}

function isCurrent({ chores }: Ledger, chore: Chore): boolean {
  const stored = chores.get(choreKey(chore));
  return stored?.set === chore.set && stored.state === chore.state;
}

function moveTo({ ledger, nowMs }: Transaction, chore: Chore, state: Chore["state"]): void {
  ledger.chores.put({ ...chore, state, sinceMs: nowMs });
}
