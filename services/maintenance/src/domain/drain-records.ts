// What the store learns from each look at a draining node.
import { describeDeadline, type DrainWish, isOverdue } from "./drains.ts";
import type { Ledger, Transaction } from "./ledger.ts";
import { putRecord } from "./records.ts";
import { blockHold, failHold, markDrained, sameBlocker } from "./requests/holds.ts";
import type { Blocker } from "./requests/request.ts";
import { type CoolDown, type Drain, holderRef, type Slot } from "./rows.ts";
import { isDraining } from "./slots.ts";

const OUTCOMES = {
  abort: "The node goes back into service.",
  hold: "Evictions stop, and the node stays cordoned.",
  force: "The pods that are left are deleted.",
  wait: "Evictions go on.",
};

/** Call it before the first eviction. A node that was drained and has pods again starts anew. */
export function beginDrain(tx: Transaction, node: string): void {
  const slot = tx.ledger.slots.get(node);
  if (!slot || isDraining(slot)) return;
  update(tx, slot, { startedAtMs: tx.nowMs, overdue: [] }, "started");
}

/** The node is empty. A holder that has joined a finished drain makes no news of it. */
export function finishDrain(tx: Transaction, node: string, wishes: readonly DrainWish[]): void {
  if (!tx.ledger.slots.get(node)?.drain) beginDrain(tx, node);
  const slot = tx.ledger.slots.get(node);
  if (slot?.drain && isDraining(slot)) {
    const { startedAtMs } = slot.drain;
    update(tx, slot, { startedAtMs, endedAtMs: tx.nowMs, overdue: [] }, "finished");
  }
  for (const { holder } of wishes) {
    if (holder.kind === "request") markDrained(tx, { request: holder.name, node });
  }
}

/** Whether {@link noteDrain} would change anything. */
export function isNews(
  ledger: Ledger,
  node: string,
  { wishes, blocker, nowMs }: { wishes: readonly DrainWish[]; blocker: Blocker; nowMs: number },
): boolean {
  const drain = ledger.slots.get(node)?.drain;
  if (!drain || !sameBlocker(drain.blocker, blocker)) return true;
  return wishes.some((wish) => {
    const { kind, name } = wish.holder;
    if (isNewlyOverdue(drain, wish, nowMs)) return true;
    return kind === "request" && !sameBlocker(ledger.book.get(name, node)?.blocker, blocker);
  });
}

/** Pods are left: says which, and carries out the deadlines that have passed. */
export function noteDrain(
  tx: Transaction,
  node: string,
  wishes: readonly DrainWish[],
  blocker: Blocker,
): void {
  beginDrain(tx, node);
  const slot = tx.ledger.slots.get(node);
  if (!slot?.drain) return;
  if (!sameBlocker(slot.drain.blocker, blocker)) {
    const isRoutine = blocker.reason === "POD_TERMINATING";
    const isNew = !isRoutine && blocker.ref !== slot.drain.blocker?.ref;
    update(tx, slot, { ...slot.drain, blocker }, isNew ? "blocked" : undefined);
  }
  for (const wish of wishes) {
    const { kind, name } = wish.holder;
    if (kind === "request") blockHold(tx, { request: name, node }, blocker);
    if (isNewlyOverdue(slot.drain, wish, tx.nowMs)) passDeadline(tx, node, wish, blocker);
  }
}

/** The next pass sees this, and takes the profile back. */
export function giveUp(tx: Transaction, node: string, coolDown: CoolDown): void {
  putRecord(tx, { ...(tx.ledger.records.get(node) ?? { node, states: [] }), coolDown });
}

function isNewlyOverdue({ overdue }: Drain, wish: DrainWish, nowMs: number): boolean {
  if (!isOverdue(wish, nowMs)) return false;
  // A wish that has been aborted is gone, so one that is still here has not been.
  return wish.onDeadline === "abort" || !overdue.includes(holderRef(wish.holder));
}

function passDeadline(tx: Transaction, node: string, wish: DrainWish, blocker: Blocker): void {
  const slot = tx.ledger.slots.get(node);
  if (!slot?.drain) return;
  const { holder, onDeadline, startedAtMs, coolDownMs } = wish;
  const cause = describeDeadline(wish, blocker);
  const overdue = [...new Set([...slot.drain.overdue, holderRef(holder)])];
  const message = `For ${holder.kind} ${holder.name}, ${cause}. ${OUTCOMES[onDeadline]}`;
  update(tx, slot, { ...slot.drain, overdue }, "overdue", message);
  if (onDeadline !== "abort") return;
  if (holder.kind === "request") {
    failHold(tx, { request: holder.name, node }, { reason: "DRAIN_DEADLINE", message: cause });
  } else {
    giveUp(tx, node, { profile: holder.name, startedAtMs, untilMs: tx.nowMs + coolDownMs, cause });
  }
}

function update(
  tx: Transaction,
  before: Slot,
  drain: Drain,
  verb: "started" | "blocked" | "overdue" | "finished" | undefined,
  message?: string,
): void {
  const slot = { ...before, drain };
  tx.ledger.slots.put(slot);
  if (!verb) return;
  const tookMs = tx.nowMs - drain.startedAtMs;
  tx.emit({ kind: "drain", verb, node: slot.node, slot, blocker: drain.blocker, message, tookMs });
}
