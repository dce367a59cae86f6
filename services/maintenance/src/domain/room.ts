import { clusterBlocker } from "./admission.ts";
import { budgetBlocker } from "./budgets.ts";
import { type CheckChain, type CheckContext, NO_FACTS } from "./checks/types.ts";
import type { Profile } from "./config.ts";
import { freezeBlocker } from "./controls.ts";
import { takesOut } from "./holding.ts";
import { type NodeView, profilesOf } from "./node.ts";
import { isEntering } from "./progress.ts";
import { sameBlocker } from "./requests/holds.ts";
import { rolloutBlocker } from "./requests/rollout.ts";
import { FleetForChecks, type World } from "./world.ts";

/**
 * Whether a pass could find more room for the node than its last one did. It needs no facts, and
 * costs a fraction of a pass. A wrong no only leaves the node to the next sweep.
 */
export function mayHaveRoom(world: World, node: NodeView): boolean {
  const { book, slots } = world.ledger;
  for (const hold of book.holdsOn(node.name)) {
    if (hold.phase !== "waiting" || rolloutBlocker(book, hold)) continue;
    if (!hold.blocker || !sameBlocker(hold.blocker, clusterBlocker(world, node, hold))) return true;
  }
  const profiles = profilesOf(node, world.config);
  if (profiles.length === 0) return false;
  if (slots.get(node.name)) return true;
  const isShut = (freezeBlocker(world.ledger) ?? budgetBlocker(world, node)) !== undefined;
  return profiles.some((profile) => mayMove(world, node, profile, isShut));
}

function mayMove(world: World, node: NodeView, profile: Profile, isShut: boolean): boolean {
  const record = node.profiles.get(profile.name);
  if (!record || isEntering(record)) return !isShut;
  const context: CheckContext = {
    node,
    profile: profile.name,
    state: record.current,
    transitionMs: record.transition.ms,
    inMaintenance: false,
    nowMs: world.nowMs,
    fleet: new FleetForChecks(world, node),
    facts: NO_FACTS,
  };
  return profile.states[record.current].transitions.some((transition) => {
    const { check } = transition;
    const limited = check.checks.some(({ type }) => type === "maxMaintenance");
    if (takesOut(profile, record.current, transition) ? isShut : !limited) return false;
    return !isFull(check, context);
  });
}

/** Whether `maxMaintenance` keeps the chain from passing, even if all else does. */
function isFull(chain: CheckChain, context: CheckContext): boolean {
  const full = chain.checks
    .filter((check) => check.type === "maxMaintenance" && !check.evaluate(context).passed)
    .map(({ name }) => name);
  return full.length > 0 && !chain.holds((name) => !full.includes(name));
}
