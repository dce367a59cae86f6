import { isTransient } from "@paddock/kube";
import { waitsForRoom } from "../domain/blockers.ts";
import { Draft, type NodePatch } from "../domain/draft.ts";
import { drainWishes } from "../domain/drains.ts";
import { inheritedCordon } from "../domain/inheriting.ts";
import { type NodeView, profilesOf } from "../domain/node.ts";
import { forgetNode, isBehind, observe } from "../domain/records.ts";
import { blockHold } from "../domain/requests/holds.ts";
import { hasEnded } from "../domain/requests/request.ts";
import { release } from "../domain/slots.ts";
import type { World } from "../domain/world.ts";
import { type Admitted, admitHolds, planAndAdmit } from "./admitting.ts";
import { announce } from "./announcing.ts";
import { drain, reportBlocked } from "./draining.ts";
import { sendPatches, takeFacts } from "./errands.ts";
import { clusterFailure } from "./evicting.ts";
import { Gate } from "./gate.ts";
import type { Shift } from "./shift.ts";

/** The watch will bring the newer Node, and a pass with it. This is in case it does not. */
const STALE_PAUSE_MS = 1000;

/** Returns whether the node waits for room, or undefined if this pass could not tell. */
export async function passOver(shift: Shift, name: string): Promise<boolean | undefined> {
  const seen = shift.parts.fleet.get(name);
  if (!seen) return passOverDeleted(shift, name);

  // 1. Have the store know what the Node says.
  const node = isStranger(shift.glimpse, seen) ? await catchUp(shift, seen) : seen;
  if (!node) return awaitNewer(shift, name);

  // 2. Decide, ask for claims, and take slots.
  const gate = new Gate(shift, node);
  await admitHolds(shift, node, gate);
  const facts = takeFacts(shift, node);
  const admitted = await planAndAdmit(shift, node, facts, gate);
  await gate.close(facts !== undefined);
  const { plan } = admitted;

  // 3. Write the Node.
  const written = plan.patch ? await write(shift, node, plan.patch, admitted) : node;
  if (!written) return awaitNewer(shift, name);
  announce(shift, node, plan);

  // 4. Record that, and only now give slots back.
  if (plan.release || (written !== node && isBehind(shift.glimpse, written))) {
    await shift.decide((tx, world) => {
      observe(tx, world, written);
      if (plan.release) release(tx, name, plan.release);
    });
  }

  // 5. Act on what the Node now says.
  sendPatches(shift, written);
  await drain(shift, written);
  await shift.chores.tend(name);

  const { book, records } = shift.glimpse.ledger;
  const coolsForMs = (records.get(name)?.coolDown?.untilMs ?? 0) - shift.parts.clock.now();
  if (coolsForMs > 0) shift.wake(name, coolsForMs);
  if (gate.waits || book.holdsOn(name).some(({ phase }) => phase === "waiting")) return true;
  return facts && plan.reports.some(({ blockers }) => blockers.some(waitsForRoom));
}

function isStranger(world: World, node: NodeView): boolean {
  if (isBehind(world, node)) return true;
  const { ledger, config } = world;
  return node.unschedulable && inheritedCordon(ledger, node, profilesOf(node, config)).length > 0;
}

function awaitNewer(shift: Shift, name: string): undefined {
  shift.wake(name, STALE_PAUSE_MS);
  return undefined;
}

/** A new leader's cache can be behind the old leader's writes, so the Node is confirmed first. */
async function catchUp(shift: Shift, seen: NodeView): Promise<NodeView | undefined> {
  const { cluster, log } = shift.parts;
  const owners = await shift.read(({ ledger, config }) =>
    inheritedCordon(ledger, seen, profilesOf(seen, config)),
  );
  let node: NodeView | undefined = seen;
  if (owners.length > 0) {
    const draft = new Draft(seen);
    draft.cordonedFor = owners;
    node = await cluster.patchNode(seen, draft.forcedPatch(), shift.signal);
  } else if ((await cluster.versionOf(seen.name, shift.signal)) !== seen.resourceVersion) {
    node = undefined;
  }
  if (!node) return undefined;
  await shift.decide((tx, world) => observe(tx, world, node));
  if (node.corruption !== undefined && shift.glimpse.config) {
    log.warn(
      { node: node.name },
      `its annotation is corrupt, so it is left alone: ${node.corruption}`,
    );
  }
  return node;
}

async function write(shift: Shift, node: NodeView, patch: NodePatch, admitted: Admitted) {
  const { plan, giveBackTurns } = admitted;
  // A cordon follows a store write in our term, made after the Node was read. So a leader that has
  // been replaced either fails here, or has a version that its successor changes before it frees
  // the slot.
  if (patch.spec?.unschedulable && plan.intents.admissions.length === 0) {
    await shift.decide(() => undefined);
  }
  try {
    const written = await shift.parts.cluster.patchNode(node, patch, shift.signal);
    if (!written) await giveBackTurns();
    return written;
  } catch (error) {
    shift.signal.throwIfAborted();
    // After a transient failure the write may have been stored, and the turn used.
    if (!isTransient(error)) await giveBackTurns();
    await reportUnwritable(shift, node, error);
    throw error;
  }
}

async function reportUnwritable(shift: Shift, node: NodeView, error: unknown): Promise<void> {
  const { glimpse } = shift;
  if (!glimpse.ledger.slots.get(node.name)) return;
  const blocker = clusterFailure(node.name, "it cannot be written", error);
  await reportBlocked(shift, node, drainWishes(glimpse, node), blocker);
  await shift.decide((tx) => {
    for (const hold of tx.book.holdsOn(node.name)) {
      if (hold.phase === "returning") blockHold(tx, hold, blocker);
    }
  });
}

async function passOverDeleted(shift: Shift, name: string): Promise<false> {
  const { cluster, clock, deletedGraceMs } = shift.parts;
  const { book, slots, records, clearances } = shift.glimpse.ledger;
  shift.forget(name);
  await shift.chores.tend(name);
  const isKnown =
    slots.get(name) ??
    records.get(name) ??
    clearances.get(name) ??
    !book.holdsOn(name).every(hasEnded);
  if (!isKnown) return false;
  // Another replica may have seen a new node before this one has.
  if ((await cluster.versionOf(name, shift.signal)) !== undefined) {
    shift.wake(name, STALE_PAUSE_MS);
    return false;
  }
  const againAtMs = await shift.decide((tx) => forgetNode(tx, name, deletedGraceMs));
  if (againAtMs !== undefined) shift.wake(name, againAtMs - clock.now());
  return false;
}
