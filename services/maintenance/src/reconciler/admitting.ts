// The way to a slot, for holds and for profiles.
import type { Selector } from "@paddock/resources";
import { admitHold, admitProfile, clusterBlocker } from "../domain/admission.ts";
import { objectRef } from "../domain/blockers.ts";
import { awaitedBy } from "../domain/drains.ts";
import type { NodeView } from "../domain/node.ts";
import { type Intents, type Knowledge, type Plan, planNode } from "../domain/plan.ts";
import { setObstacle } from "../domain/records.ts";
import { blockHold, sameBlocker } from "../domain/requests/holds.ts";
import type { Blocker } from "../domain/requests/request.ts";
import { rolloutBlocker } from "../domain/requests/rollout.ts";
import { type Holder, holderRef } from "../domain/rows.ts";
import { preflight } from "./evicting.ts";
import type { Shift } from "./shift.ts";

const NOTHING_FINISHED: ReadonlySet<string> = new Set();

interface Applicant {
  readonly holder: Pick<Holder, "kind" | "name">;
  readonly preflight: boolean;
  readonly waitForPods: Selector | undefined;
}

/**
 * All that has to be asked outside the store before a node takes its slot. It is asked only when the
 * budgets seem to have room. A node that has a slot is past it.
 */
async function passGates(shift: Shift, node: string, applicant: Applicant) {
  const { holder, waitForPods } = applicant;
  if (!applicant.preflight || shift.glimpse.ledger.slots.get(node)) return undefined;
  return preflight(shift, node, { holder: holderRef(holder), waitForPods });
}

/** Takes each waiting hold on the node as far as it can go. */
export async function admitHolds(shift: Shift, node: NodeView): Promise<void> {
  const { book } = shift.glimpse.ledger;
  for (const { request: name } of book.holdsOn(node.name)) {
    const hold = book.get(name, node.name);
    if (hold?.phase !== "waiting" || rolloutBlocker(book, hold)) continue;
    const { drain } = book.requestOf(hold);
    const blocker =
      clusterBlocker(shift.glimpse, node, hold) ??
      (await passGates(shift, node.name, {
        holder: { kind: "request", name },
        // A pod that is to be deleted in the end is no reason not to begin.
        preflight: drain.preflight && drain.onTimeout !== "force",
        waitForPods: awaitedBy(drain),
      }));
    if (!blocker) await shift.decide((tx, world) => admitHold(tx, world, node, hold));
    else if (!sameBlocker(blocker, hold.blocker)) {
      await shift.decide((tx) => blockHold(tx, hold, blocker));
    }
  }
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
): Promise<Admitted> {
  const finished = shift.notesOn(node.name).finished ?? NOTHING_FINISHED;
  const refused = new Map<string, Blocker>();
  const turns: { giveBack(): Promise<void> }[] = [];
  const giveBackTurns = async (): Promise<void> => {
    for (const turn of turns.splice(0)) await turn.giveBack();
  };
  // A profile that has been refused asks for nothing more, so this ends.
  for (;;) {
    const plan = await shift.read((world) => planNode(world, node, { facts, finished, refused }));
    const refusal =
      (await passProfileGates(shift, node, plan.intents)) ??
      (await takeTurns(shift, node, plan.intents, turns)) ??
      (await takeSlots(shift, node, plan.intents));
    if (!refusal) return { plan, giveBackTurns };
    await giveBackTurns();
    refused.set(refusal.profile, refusal.blocker);
  }
}

type Refusal = { readonly profile: string; readonly blocker: Blocker } | undefined;

async function passProfileGates(shift: Shift, node: NodeView, intents: Intents): Promise<Refusal> {
  for (const { profile } of intents.admissions) {
    const { preflight, waitForPods } = profile.drain;
    const holder = { kind: "profile", name: profile.name } as const;
    const blocker = await passGates(shift, node.name, { holder, preflight, waitForPods });
    if (!sameBlocker(shift.glimpse.ledger.records.get(node.name)?.obstacle, blocker)) {
      await shift.decide((tx) => setObstacle(tx, node.name, blocker));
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
): Promise<Refusal> {
  for (const { profile, chain } of turns) {
    const turn = await shift.parts.plugins.takeTurn(chain, node.name, shift.signal);
    if (turn.granted) taken.push(turn);
    else {
      const message = `profile ${profile}: ${turn.reason}`;
      return { profile, blocker: { reason: "CHECK", message, ref: objectRef(turn.ref) } };
    }
  }
  return undefined;
}
