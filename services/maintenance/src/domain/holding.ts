// Which of a node's profiles have it out of service.
import type { Profile, State, Transition } from "./config.ts";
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
