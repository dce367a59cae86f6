import { clusterBlocker } from "./admission.ts";
import { budgetBlocker } from "./budgets.ts";
import { type CheckChain, type CheckContext, NO_FACTS } from "./checks/types.ts";
import type { Profile } from "./config.ts";
import { freezeBlocker } from "./controls.ts";
import { type Clearance, isGated } from "./gates/clearance.ts";
import { outlook, rivalsOf, turnBlocker } from "./gates/turns.ts";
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
export function mayHaveRoom(world: World, node: NodeView, leased: boolean): boolean {
  const { book, slots, clearances } = world.ledger;
  const gated = isGated(world) && !slots.get(node.name);
  if (gated && clearances.get(node.name)) return false;
  for (const hold of book.holdsOn(node.name)) {
    if (hold.phase !== "waiting" || rolloutBlocker(book, hold)) continue;
    const blocker = clusterBlocker(world, node, hold);
    if (blocker && !leased && !sameBlocker(hold.blocker, blocker)) return true;
    const contender = { kind: "request", name: hold.request } as const;
    if (!blocker && !(gated && turnBlocker(world, node, contender, leased))) return true;
  }
  const profiles = profilesOf(node, world.config);
  if (profiles.length === 0) return false;
  if (slots.get(node.name)) return true;
  const ahead = gated ? outlook(world, rivalsOf(world, node.name, leased)) : world;
  const shut = isShut(ahead, node);
  return profiles.some((profile) => mayMove(ahead, node, profile, shut));
}

/** Whether there is still room for all who want a node that has its claims, but no slot. */
export function keepsTurn(world: World, clearance: Clearance): boolean {
  const { ledger, fleet, config } = world;
  const node = fleet.get(clearance.node);
  if (!node) return false;
  return clearance.applicants.every((applicant) => {
    if (applicant.kind === "profile") {
      const profile = config?.profiles.get(applicant.name);
      const ahead = outlook(world, rivalsOf(world, node.name, false));
      return profile !== undefined && mayMove(ahead, node, profile, isShut(ahead, node));
    }
    const hold = ledger.book.get(applicant.name, node.name);
    if (hold?.phase !== "waiting" || rolloutBlocker(ledger.book, hold)) return false;
    return !(clusterBlocker(world, node, hold) ?? turnBlocker(world, node, applicant, false));
  });
}

function isShut(world: World, node: NodeView): boolean {
  return (freezeBlocker(world.ledger) ?? budgetBlocker(world, node)) !== undefined;
}

function mayMove(world: World, node: NodeView, profile: Profile, shut: boolean): boolean {
  const record = node.profiles.get(profile.name);
  if (!record || isEntering(record)) return !shut;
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
    if (takesOut(profile, record.current, transition) ? shut : !limited) return false;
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
