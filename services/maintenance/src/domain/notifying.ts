// When a profile's notifiers are due, and under which key each is stamped.
import { NEVER, type ProfileRecord, stampAt } from "./annotation.ts";
import { type Notifier, type Profile, STATES } from "./config.ts";
import type { Draft } from "./draft.ts";
import { type Dueness, dueness } from "./schedules.ts";

export interface Considered {
  readonly notifier: Notifier;
  readonly dueness: Dueness;
}

/** Stamps those that are due. Only the first pass in a state counts as the change of state. */
export function stampDue(
  draft: Draft,
  profiles: readonly Profile[],
  profile: Profile,
  at: { record: ProfileRecord; firstPass: boolean; nowMs: number },
): Considered[] {
  const { record, firstPass, nowMs } = at;
  return profile.states[record.current].notify.map((notifier) => {
    const key = stampKey(profiles, profile, notifier.name);
    const lastMs = draft.notifications.get(key)?.ms ?? NEVER.ms;
    const verdict = dueness(notifier.schedule, {
      nowMs,
      lastSentMs: lastMs <= NEVER.ms ? undefined : lastMs,
      state: record.current,
      previous: firstPass ? record.previous : record.current,
      transitionMs: record.transition.ms,
    });
    if (verdict.due) draft.setStamp(key, stampAt(nowMs));
    return { notifier, dueness: verdict };
  });
}

/** Drops the stamps of notifiers that none of the node's profiles has. */
export function pruneStamps(draft: Draft, profiles: readonly Profile[]): void {
  if (draft.notifications.size === 0) return;
  const used = profiles.flatMap((profile) =>
    notifierNames(profile).map((name) => stampKey(profiles, profile, name)),
  );
  for (const key of draft.notifications.keys()) {
    if (!used.includes(key)) draft.setStamp(key, undefined);
  }
}

/** The first profile that has the notifier uses upstream's key, so a swap repeats no message. */
function stampKey(profiles: readonly Profile[], profile: Profile, notifier: string): string {
  if (profiles[0] === profile) return notifier;
  const first = profiles.find((other) => notifierNames(other).includes(notifier));
  return first === profile ? notifier : `${notifier}@${profile.name}`;
}

function notifierNames({ states }: Profile): string[] {
  return STATES.flatMap((state) => states[state].notify.map(({ name }) => name));
}
