// The edits to a Node that depend on no check: requests' cordons, and the end of what was given up.
import { mayReturn } from "./chores/steps.ts";
import type { Profile } from "./config.ts";
import type { Draft } from "./draft.ts";
import { profileRef } from "./holding.ts";
import { stampAt } from "./annotation.ts";
import type { NodeView } from "./node.ts";
import { type Pause, pauseOf } from "./progress.ts";
import { holderRef } from "./rows.ts";
import type { World } from "./world.ts";

/**
 * Returns whether a profile's maintenance was dropped. Without `profiles`, the node's profiles are
 * not ours to touch.
 */
export function tidy(
  world: World,
  node: NodeView,
  profiles: readonly Profile[] | undefined,
  draft: Draft,
): boolean {
  const holders = world.ledger.slots.get(node.name)?.holders ?? [];
  if (holders.length + node.progress.size + node.cordonedFor.length === 0) return false;
  for (const holder of holders) {
    if (holder.kind !== "request") continue;
    const returning = mayReturn(world.ledger, { request: holder.name, node: node.name });
    if (returning) draft.uncordon(holderRef(holder));
    else draft.cordon(holderRef(holder));
  }
  if (!profiles) return false;

  let dropped = false;
  const owners = node.cordonedFor.filter((ref) => ref.startsWith(profileRef("")));
  const involved = new Set([
    ...holders.filter(({ kind }) => kind === "profile").map(({ name }) => name),
    ...owners.map((ref) => ref.slice(profileRef("").length)),
    ...node.progress.keys(),
  ]);
  for (const name of involved) {
    const profile = profiles.find((known) => known.name === name);
    const pause = profile && pauseOf(node, profile);
    if (!profile) {
      // It has left the label or the config. A cordon that it left at a cycle's end stays.
      const active = node.progress.has(name) || holders.some((holder) => holder.name === name);
      if (!active) continue;
      draft.setRecord(name, undefined);
      drop(draft, name);
    } else if (pause && wasGivenUp(world, node, name, pause)) {
      turnBack(draft, name, pause, world.nowMs);
      drop(draft, name);
    } else if (!pause && node.progress.has(name)) {
      // The config has changed under the chain. An `enter` starts over, and a move is checked anew.
      if (node.progress.get(name)?.transition === undefined) draft.setProgress(name, undefined);
      else drop(draft, name);
    } else {
      if (pause?.trigger.action.kind === "drain") draft.cordon(profileRef(name));
      continue;
    }
    dropped = true;
  }
  return dropped;
}

export function wasGivenUp(world: World, node: NodeView, profile: string, pause: Pause): boolean {
  const coolDown = world.ledger.records.get(node.name)?.coolDown;
  return coolDown?.profile === profile && coolDown.startedAtMs === pause.progress.startedAtMs;
}

function drop(draft: Draft, profile: string): void {
  draft.setProgress(profile, undefined);
  draft.uncordon(profileRef(profile));
}

/** An `enter` that was given up undoes its move, unless that would lead back into maintenance. */
function turnBack(draft: Draft, profile: string, pause: Pause, nowMs: number): void {
  const record = draft.profiles.get(profile);
  if (!record || pause.transition) return;
  const { current, previous } = record;
  if (current === "operational" || previous === "in-maintenance") {
    draft.setRecord(profile, { ...record, previous: current });
  } else {
    draft.setRecord(profile, { transition: stampAt(nowMs), current: previous, previous });
  }
}
