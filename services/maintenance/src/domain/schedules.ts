import { formatDuration } from "@paddock/runtime/duration";
import { formatTimeOfDay, type TimeZone, WEEKDAYS } from "./calendar.ts";
import type { State } from "./config.ts";

export type Schedule = Periodic | Scheduled | Oneshot;

interface Periodic {
  readonly type: "periodic";
  readonly intervalMs: number;
}

interface Scheduled {
  readonly type: "scheduled";
  readonly sinceMidnightMs: number;
  readonly weekdays: ReadonlySet<number>;
  readonly zone: TimeZone;
}

interface Oneshot {
  readonly type: "oneshot";
  readonly delayMs: number;
}

export interface ScheduleContext {
  readonly nowMs: number;
  /** Undefined if the notifier was never sent for this node. */
  readonly lastSentMs: number | undefined;
  readonly state: State;
  readonly previous: State;
  readonly transitionMs: number;
}

export interface Dueness {
  readonly due: boolean;
  /** For the log of a node that asks for details. */
  readonly reason: string;
}

/** A message's stamp changes the Node, which brings another pass at once. */
const SHORTEST_INTERVAL_MS = 1000;

export function dueness(schedule: Schedule, context: ScheduleContext): Dueness {
  switch (schedule.type) {
    case "periodic":
      return periodic(schedule, context);
    case "scheduled":
      return scheduled(schedule, context);
    case "oneshot":
      return oneshot(schedule, context);
  }
}

function periodic({ intervalMs }: Periodic, context: ScheduleContext): Dueness {
  const { nowMs, lastSentMs = -Infinity, state, previous } = context;
  if (state !== previous) return { due: true, reason: "the state has changed" };
  if (state === "operational") return { due: false, reason: "the node stays operational" };
  return after(lastSentMs + Math.max(intervalMs, SHORTEST_INTERVAL_MS) - nowMs, "interval");
}

function scheduled(schedule: Scheduled, { nowMs, lastSentMs }: ScheduleContext): Dueness {
  const { sinceMidnightMs, weekdays, zone } = schedule;
  const now = zone.wallTime(nowMs);
  if (!weekdays.has(now.weekday)) {
    return { due: false, reason: `${WEEKDAYS[now.weekday]} is not listed` };
  }
  const instant = `${formatTimeOfDay(sinceMidnightMs)} ${zone.name}`;
  if (now.sinceMidnightMs < sinceMidnightMs) {
    return { due: false, reason: `it is before ${instant}` };
  }
  if (lastSentMs !== undefined && lastSentMs >= zone.startOf(now.date)) {
    return { due: false, reason: "it was sent today" };
  }
  return { due: true, reason: `it is ${instant} or later` };
}

function oneshot({ delayMs }: Oneshot, context: ScheduleContext): Dueness {
  const { nowMs, lastSentMs = -Infinity, state, previous, transitionMs } = context;
  // A stamp at the very time of the transition is the former state's, unless this one can have
  // sent so soon.
  const sentAtOnce = lastSentMs === transitionMs && delayMs === 0 && state === previous;
  if (lastSentMs > transitionMs || sentAtOnce) {
    return { due: false, reason: "it was sent in this state" };
  }
  return after(transitionMs + delayMs - nowMs, "delay");
}

function after(leftMs: number, what: string): Dueness {
  return leftMs > 0
    ? { due: false, reason: `${formatDuration(leftMs)} of the ${what} is left` }
    : { due: true, reason: `the ${what} has passed` };
}
