// Whether a node may leave service. Each rule is asked twice: beforehand, so that a refusal costs no
// write, and again in the write that takes the slot.
import type { Blocker } from "@paddock/runtime/cause";
import { budgetBlocker } from "./budgets.ts";
import { checkBlockers } from "./blockers.ts";
import { evaluateChain, mentions } from "./checks/chain.ts";
import type { CheckChain, CheckContext } from "./checks/types.ts";
import type { Profile } from "./config.ts";
import { freezeBlocker } from "./controls.ts";
import { CLEARING, isCleared } from "./gates/clearance.ts";
import { earlierHold, earlierNode } from "./going-last.ts";
import type { Transaction } from "./ledger.ts";
import type { NodeView } from "./node.ts";
import { blockHold, type HoldRef, startDrain } from "./requests/holds.ts";
import type { Hold } from "./requests/request.ts";
import { outOfService, rolloutBlocker } from "./requests/rollout.ts";
import { joinSlot, profileHolder } from "./slots.ts";
import type { World } from "./world.ts";

/** A profile's wish to take a node out of service. */
export interface Admission {
  readonly profile: Profile;
  /** The chain that let it ask, unless it asks for an `enter` chain. */
  readonly check: CheckChain | undefined;
  readonly context: CheckContext;
}

export function profileBlocker(
  world: World,
  node: NodeView,
  { profile, context }: Admission,
): Blocker | undefined {
  const { ledger, nowMs } = world;
  const coolDown = ledger.records.get(node.name)?.coolDown;
  if (coolDown && nowMs < coolDown.untilMs) {
    const message = `cools down until ${new Date(coolDown.untilMs).toISOString()}: ${coolDown.cause}`;
    return { reason: "COOL_DOWN", message, ref: `node/${node.name}` };
  }
  if (profileHolder(ledger, node.name, profile.name)?.counted) return undefined;
  return (
    freezeBlocker(ledger) ??
    budgetBlocker(world, node) ??
    earlierNode(world, node, profile, context)
  );
}

/** Takes the slot, or says why not. */
export function admitProfile(
  tx: Transaction,
  world: World,
  node: NodeView,
  admission: Admission,
): Blocker | undefined {
  const { profile, check, context } = admission;
  if (check && mentions(check, "maxMaintenance")) {
    // The context reads the slots, which now hold every admission before this one.
    const [blocker] = checkBlockers(profile.name, evaluateChain(check, context));
    if (blocker) return blocker;
  }
  const blocker = profileBlocker(world, latest(world, node), admission);
  if (blocker) return blocker;
  if (!isCleared(world, node.name)) return CLEARING;
  joinSlot(tx, node, { kind: "profile", name: profile.name, counted: true }, "taken");
  return undefined;
}

/** What the cluster puts in the way of a hold that its own request would let go. */
export function clusterBlocker(world: World, node: NodeView, hold: Hold): Blocker | undefined {
  return (
    corruptionBlocker(world, node) ??
    freezeBlocker(world.ledger) ??
    budgetBlocker(world, node) ??
    unavailableBlocker(world, node, hold) ??
    earlierHold(world, node, hold)
  );
}

/** Takes the slot and starts the hold's drain, or records why not. */
export function admitHold(tx: Transaction, world: World, node: NodeView, ref: HoldRef): void {
  const hold = tx.book.get(ref.request, ref.node);
  if (hold?.phase !== "waiting" || rolloutBlocker(tx.book, hold)) return;
  const blocker = clusterBlocker(world, latest(world, node), hold);
  if (blocker) blockHold(tx, hold, blocker);
  else if (isCleared(world, node.name) && startDrain(tx, hold)) {
    joinSlot(tx, node, { kind: "request", name: hold.request, counted: true }, "taken");
  }
}

/** A node that was down as its pass began needed no room then, but may have recovered since. */
function latest({ fleet }: World, node: NodeView): NodeView {
  return fleet.get(node.name) ?? node;
}

/** With no config, upstream's annotation is none of our business. */
export function corruptionBlocker({ config }: World, node: NodeView): Blocker | undefined {
  if (!config || node.corruption === undefined) return undefined;
  const message = `its cloud.sap/maintenance-data annotation is corrupt (${node.corruption}): mend or remove it`;
  return { reason: "CORRUPT_ANNOTATION", message, ref: `node/${node.name}` };
}

/**
 * A request's max-unavailable also counts its nodes that are down: those whose turn has come, and
 * those that did not come back. A cordon that someone keeps on a finished node is their own affair.
 */
function unavailableBlocker(world: World, node: NodeView, hold: Hold): Blocker | undefined {
  const { book, slots } = world.ledger;
  if (node.unavailable || slots.get(node.name)) return undefined;
  const down: NodeView[] = [];
  for (const other of world.fleet.unavailable()) {
    const phase = book.get(hold.request, other.name)?.phase;
    const finished = phase === "succeeded" || phase === "failed";
    if (phase === "waiting" || (finished && !other.ready)) down.push(other);
  }
  const { maxUnavailable } = book.requestOf(hold).rollout;
  const [first] = down.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  if (!first || outOfService(book.progress(hold.request)) + down.length < maxUnavailable) {
    return undefined;
  }
  const what = first.ready ? "out of service" : "not ready";
  const message = `node ${first.name} is ${what}, and the request allows ${maxUnavailable} of its nodes to be unavailable`;
  return { reason: "MAX_UNAVAILABLE", message, ref: `node/${first.name}` };
}
