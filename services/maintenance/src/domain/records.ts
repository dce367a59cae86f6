// The Node is the truth about its profiles. Events come from comparing it with what was last
// recorded, so a crash between the Node's write and the store's loses none.
import type { Blocker } from "@paddock/runtime/cause";
import { holderFor } from "./holding.ts";
import type { Transaction } from "./ledger.ts";
import { type NodeView, profilesOf } from "./node.ts";
import { failHold, sameBlocker } from "./requests/holds.ts";
import type { Holder, NodeRecord, RecordedState } from "./rows.ts";
import { freeSlot, joinSlot, profileHolder, release, stopDrain } from "./slots.ts";
import type { World } from "./world.ts";

/** Whether {@link observe} would change anything. */
export function isBehind(world: World, node: NodeView): boolean {
  const record = world.ledger.records.get(node.name);
  return (
    world.ledger.slots.get(node.name)?.goneAtMs !== undefined ||
    unheld(world, node).length > 0 ||
    recordFor(world, node, record) !== record
  );
}

/** Records the node's states, and gives a slot to one that is out of service without. */
export function observe(tx: Transaction, world: World, node: NodeView): void {
  const { slots, records } = tx.ledger;
  const slot = slots.get(node.name);
  if (slot?.goneAtMs !== undefined) {
    if (slot.holders.length === 0) freeSlot(tx, slot);
    else slots.put({ ...slot, goneAtMs: undefined });
  }
  for (const holder of unheld(world, node)) joinSlot(tx, node, holder, "adopted");

  const before = records.get(node.name);
  const after = recordFor(world, node, before);
  if (after === before) return;
  putRecord(tx, after ?? { node: node.name, states: [] });
  if (after?.corruption !== undefined && after.corruption !== before?.corruption) {
    tx.emit({ kind: "node", verb: "corrupt", node: node.name, message: after.corruption });
  }
  if (world.config) emitTransitions(tx, node, before?.states ?? [], after?.states ?? []);
}

export function setObstacle(tx: Transaction, node: string, obstacle: Blocker | undefined): void {
  const record = tx.ledger.records.get(node) ?? { node, states: [] };
  if (!sameBlocker(record.obstacle, obstacle)) putRecord(tx, { ...record, obstacle });
}

export function putRecord({ ledger }: Transaction, record: NodeRecord): void {
  if (isBlank(record)) ledger.records.delete(record.node);
  else ledger.records.put(record);
}

/**
 * For a Node that no longer exists. Its slot counts for `graceMs` more, while a replacement comes.
 * Returns when to call again.
 */
export function forgetNode(tx: Transaction, node: string, graceMs: number): number | undefined {
  const { book, slots, records, clearances } = tx.ledger;
  records.delete(node);
  // Deleting a drained node may be the very work that it was drained for.
  for (const hold of book.holdsOn(node)) {
    if (hold.phase !== "waiting" && hold.phase !== "draining") continue;
    failHold(tx, hold, { reason: "NODE_DELETED", message: `node ${node} was deleted` });
  }
  stopDrain(tx, node);
  const slot = slots.get(node);
  if (!slot) {
    clearances.delete(node);
    return undefined;
  }
  const { goneAtMs = tx.nowMs } = slot;
  if (slot.goneAtMs === undefined) slots.put({ ...slot, goneAtMs });
  const leaving = slot.holders.filter(
    ({ kind, name }) => kind === "profile" || book.get(name, node)?.phase === "returning",
  );
  if (leaving.length > 0) release(tx, node, { leaving, uncounted: [] });
  if (leaving.length < slot.holders.length) return undefined;
  if (tx.nowMs < goneAtMs + graceMs) return goneAtMs + graceMs;
  freeSlot(tx, slot);
  return undefined;
}

function unheld({ ledger, config }: World, node: NodeView): Holder[] {
  return profilesOf(node, config).flatMap((profile) => {
    const wanted = holderFor(node, profile, false);
    const held = wanted && profileHolder(ledger, node.name, profile.name);
    return !wanted || (held && (held.counted || !wanted.counted)) ? [] : wanted;
  });
}

/** Returns `before` itself if that is still right. */
function recordFor(world: World, node: NodeView, before: NodeRecord | undefined) {
  const corruption = world.config && node.corruption;
  const known = before?.states ?? [];
  const states = corruption === undefined ? statesOf(world, node) : known;
  const moved = !sameStates(known, states);
  const { coolDown } = before ?? {};
  const cooled =
    coolDown && world.nowMs >= coolDown.untilMs && !node.progress.has(coolDown.profile);
  if (!moved && !cooled && corruption === before?.corruption) return before;
  const record: NodeRecord = {
    node: node.name,
    states,
    corruption,
    obstacle: moved ? undefined : before?.obstacle,
    coolDown: cooled ? undefined : coolDown,
  };
  return isBlank(record) ? undefined : record;
}

function statesOf({ config }: World, node: NodeView): RecordedState[] {
  const states: RecordedState[] = [];
  if (!config) return states;
  for (const [profile, { current, transition }] of node.profiles) {
    if (current !== "operational") states.push({ profile, state: current, sinceMs: transition.ms });
  }
  return states;
}

function sameStates(a: readonly RecordedState[], b: readonly RecordedState[]): boolean {
  const inB = ({ profile, state }: RecordedState): boolean =>
    b.some((other) => other.profile === profile && other.state === state);
  return a.length === b.length && a.every(inB);
}

function isBlank({ states, corruption, obstacle, coolDown }: NodeRecord): boolean {
  return states.length === 0 && corruption === undefined && !obstacle && !coolDown;
}

function emitTransitions(
  tx: Transaction,
  node: NodeView,
  before: readonly RecordedState[],
  after: readonly RecordedState[],
): void {
  for (const profile of new Set([...before, ...after].map((state) => state.profile))) {
    const was = before.find((state) => state.profile === profile);
    const from = was?.state ?? "operational";
    const to = after.find((state) => state.profile === profile)?.state ?? "operational";
    if (from === to) continue;
    const atMs = node.profiles.get(profile)?.transition.ms ?? tx.nowMs;
    // A record from before Paddock may hold any time, even year 1.
    const tookMs = was && was.sinceMs > 0 ? Math.max(0, atMs - was.sinceMs) : undefined;
    tx.emit({ kind: "node", verb: "transitioned", node: node.name, profile, from, to, tookMs });
  }
}
