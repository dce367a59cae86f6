import type { Blocker } from "@paddock/runtime/cause";
import { type Admission, corruptionBlocker } from "./admission.ts";
import type { Facts } from "./checks/types.ts";
import { stepDue } from "./chores/steps.ts";
import type { Explanation, NodeStatus } from "./explanation.ts";
import { CLEARING, clearanceBlocker, isCleared } from "./gates/clearance.ts";
import { turnBlocker } from "./gates/turns.ts";
import { furthestState, type NodeView, profilesOf } from "./node.ts";
import { planNode } from "./plan.ts";
import { hasEnded, type Hold, OUT_OF_SERVICE, RESTORED } from "./requests/request.ts";
import { holdBlocker } from "./requests/rollout.ts";
import type { World } from "./world.ts";

export function statusOf({ ledger, fleet, config }: World, node: NodeView): NodeStatus {
  const holds = ledger.book.holdsOn(node.name).filter((hold) => !hasEnded(hold));
  const profiles = profilesOf(node, config).map(({ name }) => {
    const record = node.profiles.get(name);
    return { name, state: record?.current ?? "operational", sinceMs: record?.transition.ms };
  });
  const isOut = node.maintained || holds.some(({ phase }) => OUT_OF_SERVICE.includes(phase));
  const ofProfiles = furthestState(profiles.map(({ state }) => ({ current: state })));
  return {
    node: node.name,
    labels: node.labels,
    state: isOut ? "in-maintenance" : ofProfiles,
    ready: node.ready,
    cordoned: node.unschedulable,
    cordonedFor: node.cordonedFor,
    runsPaddock: fleet.runsPaddock(node.name),
    corruption: config && node.corruption,
    profiles,
    slot: ledger.slots.get(node.name),
    holds,
  };
}

/** Decides a pass, and carries out none of it. Any replica can. */
export function explain(
  world: World,
  node: NodeView,
  facts: ReadonlyMap<string, Facts>,
): Explanation {
  const status = statusOf(world, node);
  const obstacle = world.ledger.records.get(node.name)?.obstacle;
  // A patch's failure is no reason to refuse a slot.
  const asking = obstacle?.reason === "TRIGGER_FAILED" ? [] : profilesOf(node, world.config);
  const refused = new Map(obstacle && asking.map(({ name }) => [name, obstacle] as const));
  const plan = () => planNode(world, node, { facts, finished: new Set(), refused });
  const first = plan();
  const uncleared = isCleared(world, node.name) ? [] : first.intents.admissions;
  for (const each of uncleared) refused.set(each.profile.name, gateBlocker(world, node, each));
  const { reports } = uncleared.length > 0 ? plan() : first;
  const blockers = [
    corruptionBlocker(world, node),
    ...status.holds.map(
      (hold) => holdBlocker(world.ledger.book, hold) ?? requesterBlocker(world, hold),
    ),
    ...reports.flatMap((report) => report.blockers),
    status.slot && clearanceBlocker(world, world.ledger.clearances.get(node.name)),
  ].filter((blocker) => blocker !== undefined);
  const distinct = new Map(blockers.map((blocker) => [blocker.message, blocker]));
  return { status, atMs: world.nowMs, profiles: reports, blockers: [...distinct.values()] };
}

/** What is too short-lived for the leader to store. */
function gateBlocker(world: World, node: NodeView, admission: Admission): Blocker {
  const contender = { kind: "profile", name: admission.profile.name, admission } as const;
  return turnBlocker(world, node, contender, false) ?? CLEARING;
}

function requesterBlocker({ ledger }: World, hold: Hold): Blocker | undefined {
  const { phase, request, node, failure } = hold;
  const ref = `request/${request}`;
  const remedy = `\`paddock maintenance complete ${node}\` brings it back`;
  if (phase === "drained" && !stepDue(ledger, hold)) {
    return { reason: "REQUESTER", message: `request ${request} has it drained: ${remedy}`, ref };
  }
  if (phase !== "quarantined") return undefined;
  if (failure?.reason === RESTORED) {
    const message = `request ${request} has it out: ${failure.message}: ${remedy}`;
    return { reason: "QUARANTINED", message, ref };
  }
  const what = failure?.reason === "VERIFICATION_FAILED" ? "verification" : "work";
  const verified = ledger.book.requestOf(hold).work?.verifyObjects ? ", once it is verified" : "";
  const message = `the ${what} of request ${request} failed (${failure?.message ?? ""}): ${remedy}${verified}`;
  return { reason: "QUARANTINED", message, ref };
}
