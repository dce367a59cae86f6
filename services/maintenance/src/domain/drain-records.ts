// What the store learns from each look at a draining node.
import type { Blocker } from "@paddock/runtime/cause";
import { describeDeadline, type DrainWish, isNewlyOverdue } from "./drains.ts";
import type { Ledger, Transaction } from "./ledger.ts";
import { putRecord } from "./records.ts";
import { blockHold, failHold, markDrained, sameBlocker } from "./requests/holds.ts";
import { type CoolDown, type Drain, holderRef, type Slot } from "./rows.ts";
import { isDraining } from "./slots.ts";

const OUTCOMES = {
  fail: "It gives the node back.",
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
    if (isNewlyOverdue(wish, nowMs)) return true;
    return kind === "request" && !sameBlocker(ledger.book.get(name, node)?.blocker, blocker);
  });
}

/** Pods are left: records why, which it returns, and carries out the deadlines that have passed. */
export function noteDrain(
  tx: Transaction,
  node: string,
  wishes: readonly DrainWish[],
  found: Blocker,
): Blocker {
  beginDrain(tx, node);
  const slot = tx.ledger.slots.get(node);
  if (!slot?.drain) return found;
  const { drain } = slot;
  const overdue = wishes.filter((wish) => isNewlyOverdue(wish, tx.nowMs));
  // Nothing is tried once the deadline has passed, so its cause is what was found before.
  const isUntried = overdue.length > 0 && found.reason === "POD_SPARED";
  const blocker = (isUntried ? drain.blocker : undefined) ?? found;
  if (!sameBlocker(drain.blocker, blocker)) {
    const isRoutine = blocker.reason === "POD_TERMINATING" || blocker.reason === "POD_SPARED";
    const isNew = !isRoutine && blocker.ref !== drain.blocker?.ref;
    update(tx, slot, { ...drain, blocker }, isNew ? "blocked" : undefined);
  }
  for (const { holder } of wishes) {
    if (holder.kind === "request") blockHold(tx, { request: holder.name, node }, blocker);
  }
  for (const wish of overdue) passDeadline(tx, node, wish, blocker);
  return blocker;
}

/** The next pass sees this, and takes the profile back. */
export function giveUp(tx: Transaction, node: string, coolDown: CoolDown): void {
  putRecord(tx, { ...(tx.ledger.records.get(node) ?? { node, states: [] }), coolDown });
}

function passDeadline(tx: Transaction, node: string, wish: DrainWish, blocker: Blocker): void {
  const slot = tx.ledger.slots.get(node);
  if (!slot?.drain) return;
  const { holder, onTimeout, startedAtMs, coolDownMs } = wish;
  const cause = describeDeadline(wish, blocker);
  const overdue = [...new Set([...slot.drain.overdue, holderRef(holder)])];
  const message = `For ${holder.kind} ${holder.name}, ${cause}. ${OUTCOMES[onTimeout]}`;
  update(tx, slot, { ...slot.drain, overdue }, "overdue", message);
  if (onTimeout !== "fail") return;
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
