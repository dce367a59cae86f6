// A trigger chain pauses at a drain or a patch. Its place is kept on the Node, in the same write as
// the edits that came before, so the two cannot disagree.
import { isRecord } from "@paddock/kube/objects";
import type { ProfileRecord } from "./annotation.ts";
import type { Profile, Transition } from "./config.ts";
import type { Trigger } from "./triggers/types.ts";

export interface Progress {
  /** The profile's `Transition`. If that has moved on, the chain is of the past. */
  readonly since: string;
  /** Which of the state's transitions is under way. Unset for the `enter` chain. */
  readonly transition?: number | undefined;
  readonly step: number;
  /** The name of the trigger at that step, by which a changed config is noticed. */
  readonly trigger: string;
  readonly startedAtMs: number;
  /** For `enter`: the transitions that did not pass as it began. */
  readonly exits?: readonly number[] | undefined;
}

/** A paused chain, as the config has it. */
export interface Pause {
  readonly progress: Progress;
  readonly transition: Transition | undefined;
  readonly chain: readonly Trigger[];
  readonly trigger: Trigger;
}

/** What a Node says of its profiles and its cordon, as stored or as a pass is changing it. */
export interface Standing {
  readonly profiles: ReadonlyMap<string, ProfileRecord>;
  readonly progress: ReadonlyMap<string, Progress>;
  readonly unschedulable: boolean;
  readonly cordonedFor: readonly string[];
}

const NO_PROGRESS: ReadonlyMap<string, Progress> = new Map();

/** What cannot be read is left out, and that chain starts over: its steps can all be repeated. */
export function parseProgress(text: string | undefined): ReadonlyMap<string, Progress> {
  if (!text) return NO_PROGRESS;
  try {
    const entries = Object.entries(JSON.parse(text) as object);
    return new Map(entries.filter((entry): entry is [string, Progress] => isProgress(entry[1])));
  } catch {
    return NO_PROGRESS;
  }
}

export function formatProgress(progress: ReadonlyMap<string, Progress>): string | undefined {
  return progress.size === 0 ? undefined : JSON.stringify(Object.fromEntries(progress));
}

/** Undefined if no chain is paused, or if the config no longer has that step. */
export function pauseOf(node: Standing, profile: Profile): Pause | undefined {
  const progress = node.progress.get(profile.name);
  const record = node.profiles.get(profile.name);
  if (!progress || progress.since !== record?.transition.text) return undefined;
  const { enter, transitions } = profile.states[record.current];
  const entering = progress.transition === undefined;
  if (entering !== isEntering(record)) return undefined;
  const transition = entering ? undefined : transitions[progress.transition];
  const chain = entering ? enter : (transition?.trigger ?? []);
  const trigger = chain[progress.step];
  const pauses = trigger?.action.kind === "drain" || trigger?.action.kind === "patch";
  if (!pauses || trigger.name !== progress.trigger) return undefined;
  return { progress, transition, chain, trigger };
}

export function isEntering({ current, previous }: ProfileRecord): boolean {
  return current !== previous;
}

/** Tells one pause from every other on its node. */
export function pauseId(
  profile: string,
  { since, transition, step, startedAtMs }: Progress,
): string {
  return [profile, since, transition, step, startedAtMs].join();
}

function isProgress(value: unknown): value is Progress {
  if (!isRecord(value)) return false;
  const { since, transition = 0, step, trigger, startedAtMs, exits = [] } = value;
  if (typeof since !== "string" || typeof trigger !== "string") return false;
  if (![transition, step, startedAtMs].every(Number.isFinite)) return false;
  return Array.isArray(exits) && exits.every(Number.isInteger);
}
