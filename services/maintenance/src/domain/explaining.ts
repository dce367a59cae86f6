import { corruptionBlocker } from "./admission.ts";
import type { Facts } from "./checks/types.ts";
import type { Explanation, NodeStatus } from "./explanation.ts";
import { furthestState, type NodeView, profilesOf } from "./node.ts";
import { planNode } from "./plan.ts";
import { type Blocker, hasEnded, type Hold, OUT_OF_SERVICE } from "./requests/request.ts";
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
  const preflighted = profilesOf(node, world.config).filter(({ drain }) => drain.preflight);
  const refused = new Map(obstacle && preflighted.map(({ name }) => [name, obstacle] as const));
  const { reports } = planNode(world, node, { facts, finished: new Set(), refused });
  const blockers = [
    corruptionBlocker(world, node),
    ...status.holds.map((hold) => holdBlocker(world.ledger.book, hold) ?? requesterBlocker(hold)),
    ...reports.flatMap((report) => report.blockers),
  ].filter((blocker) => blocker !== undefined);
  const distinct = new Map(blockers.map((blocker) => [blocker.message, blocker]));
  return { status, atMs: world.nowMs, profiles: reports, blockers: [...distinct.values()] };
}

function requesterBlocker({ phase, request, node, failure }: Hold): Blocker | undefined {
  const ref = `request/${request}`;
  const remedy = `\`paddock maintenance complete ${node}\` brings it back`;
  if (phase === "drained") {
    return { reason: "REQUESTER", message: `request ${request} has it drained: ${remedy}`, ref };
  }
  if (phase !== "quarantined") return undefined;
  const message = `the work of request ${request} failed (${failure?.message ?? ""}): ${remedy}`;
  return { reason: "QUARANTINED", message, ref };
}
