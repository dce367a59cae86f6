// Which of a node's profiles have it out of service.
import type { Profile, State, Transition } from "./config.ts";
import type { Ledger } from "./ledger.ts";
import type { NodeView } from "./node.ts";
import { isEntering, pauseOf, type Standing } from "./progress.ts";
import { type Holder, holderRef } from "./rows.ts";
import { cordons } from "./triggers/edit.ts";

export function profileRef(name: string): string {
  return holderRef({ kind: "profile", name });
}

/** Whether the move needs a slot first. */
export function takesOut({ states }: Profile, from: State, { next, trigger }: Transition): boolean {
  if (next === from) return false;
  return next === "in-maintenance" || cordons(trigger) || cordons(states[next].enter);
}

/**
 * The share that the profile should have in the node's slot. One that is `admitted` keeps it for a
 * cordon that is still to come, which would be no reason to give it one.
 */
export function holderFor(node: Standing, profile: Profile, admitted: boolean): Holder | undefined {
  const { name } = profile;
  const record = node.profiles.get(name);
  if (!record) return undefined;
  const { current, previous } = record;
  const pause = pauseOf(node, profile);
  const entering = isEntering(record);
  const counted =
    current === "in-maintenance" ||
    (pause?.transition !== undefined && takesOut(profile, current, pause.transition)) ||
    (entering && (admitted || pause !== undefined) && cordons(profile.states[current].enter)) ||
    (entering && previous === "in-maintenance" && node.unschedulable);
  // A cordon that outlasts the cycle is the config's wish, and counts like anyone else's.
  const cordoned =
    (entering || current !== "operational") && node.cordonedFor.includes(profileRef(name));
  return counted || cordoned ? { kind: "profile", name, counted } : undefined;
}

/** The profiles whose cordon a node has that was left out of service by another controller. */
export function inheritedCordon(ledger: Ledger, node: NodeView, profiles: Profile[]): string[] {
  if (!node.unschedulable || node.cordonedFor.length > 0 || ledger.slots.get(node.name)) return [];
  const recorded = ledger.records.get(node.name)?.states ?? [];
  const owners = profiles.filter((profile) => {
    if (holderFor(node, profile, false)) return true;
    if (node.profiles.get(profile.name)?.current !== "maintenance-required") return false;
    return cordonsWhileRequired(profile) && !recorded.some((seen) => seen.profile === profile.name);
  });
  return owners.map(({ name }) => profileRef(name));
}

function cordonsWhileRequired({ states }: Profile): boolean {
  const { enter, transitions } = states["maintenance-required"];
  const waysIn = states.operational.transitions.filter(({ next }) => next !== "in-maintenance");
  return (
    cordons(enter) ||
    waysIn.some(({ trigger }) => cordons(trigger)) ||
    transitions.some(({ trigger }) => trigger.some(({ action }) => action.kind === "drain"))
  );
}
