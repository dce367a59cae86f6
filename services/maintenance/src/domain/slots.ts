import type { Ledger, Transaction } from "./ledger.ts";
import type { NodeView } from "./node.ts";
import { markReturned } from "./requests/holds.ts";
import { type Holder, holderRef, type Slot } from "./rows.ts";

type Who = Pick<Holder, "kind" | "name">;

export function holderIn<Each extends Who>(
  holders: readonly Each[] | undefined,
  who: Who,
): Each | undefined {
  return holders?.find(({ kind, name }) => kind === who.kind && name === who.name);
}

export function profileHolder(ledger: Ledger, node: string, name: string): Holder | undefined {
  return holderIn(ledger.slots.get(node)?.holders, { kind: "profile", name });
}

/** Gives the holder a share in the node's slot, which is taken if need be. It checks nothing. */
export function joinSlot(
  tx: Transaction,
  node: NodeView,
  holder: Holder,
  verb: "taken" | "adopted",
): void {
  const before = tx.ledger.slots.get(node.name);
  const known = holderIn(before?.holders, holder);
  if (known && (known.counted || !holder.counted)) return;
  const holders = [...(before?.holders ?? []).filter((other) => other !== known), holder];
  const slot: Slot = before
    ? { ...before, holders }
    : { node: node.name, labels: node.labels, takenAtMs: tx.nowMs, holders };
  tx.ledger.slots.put(slot);
  if (!before) tx.emit({ kind: "slot", verb, node: node.name, slot });
}

/** What holders give up. It may be stored only once the Node has been written, or is gone. */
export interface Release {
  readonly leaving: readonly Holder[];
  /** These stay, but `maxMaintenance` no longer counts them. */
  readonly uncounted: readonly Holder[];
}

export function release(tx: Transaction, node: string, { leaving, uncounted }: Release): void {
  const before = tx.ledger.slots.get(node);
  if (!before) return;
  const holders = before.holders
    .filter((holder) => !holderIn(leaving, holder))
    .map((holder) => (holderIn(uncounted, holder) ? { ...holder, counted: false } : holder));
  const refs = holders.map(holderRef);
  const drain = before.drain && {
    ...before.drain,
    overdue: before.drain.overdue.filter((ref) => refs.includes(ref)),
  };
  if (holders.length === 0 && before.goneAtMs === undefined) freeSlot(tx, before);
  else tx.ledger.slots.put({ ...before, holders, drain });
  for (const { kind, name } of leaving) {
    if (kind === "request") markReturned(tx, { request: name, node });
  }
}

export function freeSlot(tx: Transaction, slot: Slot): void {
  const { node, takenAtMs } = slot;
  stopDrain(tx, node);
  tx.ledger.slots.delete(node);
  tx.ledger.clearances.delete(node);
  tx.emit({ kind: "slot", verb: "freed", node, slot, tookMs: tx.nowMs - takenAtMs });
}

export function isDraining(slot: Slot | undefined): boolean {
  return slot?.drain !== undefined && slot.drain.endedAtMs === undefined;
}

/** Nobody wants the node empty any more, though pods are left. */
export function stopDrain(tx: Transaction, node: string): void {
  const slot = tx.ledger.slots.get(node);
  if (!slot?.drain || !isDraining(slot)) return;
  const { blocker, startedAtMs } = slot.drain;
  tx.ledger.slots.put({ ...slot, drain: undefined });
  tx.emit({ kind: "drain", verb: "stopped", node, slot, blocker, tookMs: tx.nowMs - startedAtMs });
}
