// The way to a slot, for holds and for profiles.
import { notLinked } from "@paddock/links";
import type { Blocker } from "@paddock/runtime/cause";
import { admitHold, admitProfile, clusterBlocker } from "../domain/admission.ts";
import { objectRef, waitsForRoom } from "../domain/blockers.ts";
import { awaitedBy } from "../domain/drains.ts";
import { CLEARING } from "../domain/gates/clearance.ts";
import type { NodeView } from "../domain/node.ts";
import { type Intents, type Knowledge, type Plan, planNode } from "../domain/plan.ts";
import { setObstacle } from "../domain/records.ts";
import { blockHold, sameBlocker } from "../domain/requests/holds.ts";
import type { Hold } from "../domain/requests/request.ts";
import { rolloutBlocker } from "../domain/requests/rollout.ts";
import type { Gate } from "./gate.ts";
import type { Shift } from "./shift.ts";

/** Takes each waiting hold on the node as far as it can go. */
export async function admitHolds(shift: Shift, node: NodeView, gate: Gate): Promise<void> {
  const { book } = shift.glimpse.ledger;
  for (const { request: name } of book.holdsOn(node.name)) {
    const hold = book.get(name, node.name);
    if (hold?.phase !== "waiting" || rolloutBlocker(book, hold)) continue;
    const found = await findBlocker(shift, node, hold, gate);
    // A hold with a blocker would let its request's next one start.
    const blocker = found === CLEARING ? undefined : found;
    if (!found) await shift.decide((tx, world) => admitHold(tx, world, node, hold));
    else if (!sameBlocker(blocker, hold.blocker)) {
      await shift.decide((tx) => blockHold(tx, hold, blocker));
    }
  }
}

async function findBlocker(shift: Shift, node: NodeView, hold: Hold, gate: Gate) {
  const world = shift.glimpse;
  const { drain, work } = world.ledger.book.requestOf(hold);
  if (work && !world.links?.graph) return notLinked("graph");
  const blocker = clusterBlocker(world, node, hold);
  // Room comes and goes with every slot, and a lease outlasts that.
  if (blocker) return (waitsForRoom(blocker) && shift.leased.blockerFor(node.name)) || blocker;
  return gate.ask({
    kind: "request",
    name: hold.request,
    // A pod that is to be deleted in the end is no reason not to begin.
    preflight: drain.preflight && drain.onTimeout !== "force",
    waitForPods: awaitedBy(drain),
  });
}

export interface Admitted {
  readonly plan: Plan;
  /** For when the Node is not written after all. */
  giveBackTurns(this: void): Promise<void>;
}

/**
 * Plans the pass, and gets the turns and slots that the plan needs. A refusal means a new plan. The
 * slot comes last, since it alone takes a write to the Node to give back.
 */
export async function planAndAdmit(
  shift: Shift,
  node: NodeView,
  facts: Knowledge["facts"],
  gate: Gate,
): Promise<Admitted> {
  // A copy, since a patch that ends from here on is newer than the facts.
  const finished = new Set(shift.notesOn(node.name).finished);
  const refused = new Map<string, Blocker>();
  const turns: { giveBack(): Promise<void> }[] = [];
  const giveBackTurns = async (): Promise<void> => {
    for (const turn of turns.splice(0)) await turn.giveBack();
  };
  // A profile that has been refused asks for nothing more, so this ends.
  for (;;) {
    const plan = await shift.read((world) => planNode(world, node, { facts, finished, refused }));
    const refusal =
      (await passProfileGates(shift, node, plan.intents, gate)) ??
      (await takeTurns(shift, node, plan.intents, turns, gate)) ??
      (await takeSlots(shift, node, plan.intents));
    if (!refusal) return { plan, giveBackTurns };
    await giveBackTurns();
    refused.set(refusal.profile, refusal.blocker);
  }
}

type Refusal = { readonly profile: string; readonly blocker: Blocker } | undefined;

async function passProfileGates(
  shift: Shift,
  node: NodeView,
  intents: Intents,
  gate: Gate,
): Promise<Refusal> {
  for (const admission of intents.admissions) {
    const { profile } = admission;
    const { name } = profile;
    const { preflight, waitForPods } = profile.drain;
    const blocker = await gate.ask({ kind: "profile", name, admission, preflight, waitForPods });
    // Any replica can work those two out, and every node in line would have one to store.
    const obstacle = blocker === CLEARING || blocker?.reason === "TURN" ? undefined : blocker;
    if (!sameBlocker(shift.glimpse.ledger.records.get(node.name)?.obstacle, obstacle)) {
      await shift.decide((tx) => setObstacle(tx, node.name, obstacle));
    }
    if (blocker) return { profile: profile.name, blocker };
  }
  return undefined;
}

async function takeSlots(shift: Shift, node: NodeView, { admissions }: Intents): Promise<Refusal> {
  for (const admission of admissions) {
    const blocker = await shift.decide((tx, world) => admitProfile(tx, world, node, admission));
    if (blocker) return { profile: admission.profile.name, blocker };
    shift.notesOn(node.name).workloads ??= shift.parts.fleet.workloadsOn(node.name);
  }
  return undefined;
}

async function takeTurns(
  shift: Shift,
  node: NodeView,
  { turns }: Intents,
  taken: { giveBack(): Promise<void> }[],
  gate: Gate,
): Promise<Refusal> {
  for (const { profile, chain } of turns) {
    const turn = await shift.parts.plugins.takeTurn(chain, node.name, shift.signal);
    if (turn.granted) taken.push(turn);
    else {
      const message = `profile ${profile}: ${turn.reason}`;
      const blocker = { reason: "CHECK", message, ref: objectRef(turn.ref) };
      gate.rest(blocker);
      return { profile, blocker };
    }
  }
  return undefined;
}
