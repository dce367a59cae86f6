// A node that runs Paddock waits for the others that lack only room. It does not wait for one that
// something else holds, which might never go; nor if it is down, since it then takes up their room.
import type { Blocker } from "@paddock/runtime/cause";
import { waitsForRoom } from "./blockers.ts";
import { evaluateChain, holdingChecks } from "./checks/chain.ts";
import type { CheckContext } from "./checks/types.ts";
import type { Profile } from "./config.ts";
import { takesOut } from "./holding.ts";
import { furthestState, type NodeView, profileNames } from "./node.ts";
import type { Hold } from "./requests/request.ts";
import { FleetForChecks, type World } from "./world.ts";

export function earlierHold(world: World, node: NodeView, hold: Hold): Blocker | undefined {
  if (!goesLast(world, node) || !othersLackOnlyRoom(world, hold.request)) return undefined;
  const message = "it runs Paddock, so the request's other nodes go first";
  return { reason: "GOES_LAST", message, ref: `request/${hold.request}` };
}

function othersLackOnlyRoom({ ledger, fleet }: World, request: string): boolean {
  for (const { node } of ledger.book.holdsIn(request, "queued")) {
    if (!fleet.runsPaddock(node)) return true;
  }
  for (const { node, blocker } of ledger.book.holdsIn(request, "waiting")) {
    if (!fleet.runsPaddock(node) && (!blocker || waitsForRoom(blocker))) return true;
  }
  return false;
}

export function earlierNode(
  world: World,
  node: NodeView,
  profile: Profile,
  { state, facts }: CheckContext,
): Blocker | undefined {
  if (!goesLast(world, node)) return undefined;
  for (const name of world.fleet.inState(profile.name, state)) {
    const other = world.fleet.get(name);
    if (!other || world.fleet.runsPaddock(name) || !isFree(world, other, profile)) continue;
    const context: CheckContext = {
      node: other,
      profile: profile.name,
      state,
      transitionMs: other.profiles.get(profile.name)?.transition.ms ?? world.nowMs,
      inMaintenance: false,
      nowMs: world.nowMs,
      fleet: new FleetForChecks(world, other),
      facts,
    };
    if (!lacksOnlyRoom(profile, context)) continue;
    const message = `it runs Paddock, so other nodes go first, such as ${name}`;
    return { reason: "GOES_LAST", message, ref: `node/${name}` };
  }
  return undefined;
}

function goesLast({ fleet, ledger }: World, node: NodeView): boolean {
  return fleet.runsPaddock(node.name) && !node.unavailable && !ledger.slots.get(node.name);
}

function isFree({ ledger, nowMs }: World, node: NodeView, profile: Profile): boolean {
  const { obstacle, coolDown } = ledger.records.get(node.name) ?? {};
  if (obstacle || (coolDown && nowMs < coolDown.untilMs)) return false;
  if (ledger.slots.get(node.name) || !profileNames(node).includes(profile.name)) return false;
  return furthestState(node.profiles.values()) !== "in-maintenance";
}

function lacksOnlyRoom(profile: Profile, context: CheckContext): boolean {
  return profile.states[context.state].transitions.some((transition) => {
    const { check } = transition;
    // The facts are another node's. They hold for this one too, unless they are of its own object.
    const knowable = check.checks.every(({ probe }) => probe?.kind !== "object");
    if (!knowable || !takesOut(profile, context.state, transition)) return false;
    return holdingChecks(evaluateChain(check, context)).every(
      ({ check, verdict }) => check.type === "maxMaintenance" && !verdict.error,
    );
  });
}
