import { formatDuration } from "@paddock/runtime/duration";
import { formatTimeOfDay, type TimeZone, weekdayOf, WEEKDAYS } from "../calendar.ts";
import type { StaggerProbe, Verdict } from "./types.ts";
import { probing, type Rule, verdict } from "./verdict.ts";

export interface Window {
  /** Both since midnight, by the clock on the wall. */
  readonly startMs: number;
  readonly endMs: number;
  readonly weekdays: ReadonlySet<number>;
  /** As in `Dec 24`. */
  readonly excluded: ReadonlySet<string>;
  readonly zone: TimeZone;
}

export function timeWindow({ startMs, endMs, weekdays, excluded, zone }: Window): Rule {
  const hours = `${formatTimeOfDay(startMs)} to ${formatTimeOfDay(endMs)} ${zone.name}`;
  return {
    evaluate({ nowMs }) {
      const { weekday, dayOfYear, sinceMidnightMs } = zone.wallTime(nowMs);
      if (!weekdays.has(weekday))
        return verdict(false, `the window is closed on ${WEEKDAYS[weekday]}s`);
      if (excluded.has(dayOfYear)) return verdict(false, `the window is closed on ${dayOfYear}`);
      const open = sinceMidnightMs > startMs && sinceMidnightMs < endMs;
      return verdict(open, `the window from ${hours} is ${open ? "open" : "closed"}`);
    },
  };
}

export function wait(durationMs: number): Rule {
  return { evaluate: ({ nowMs, transitionMs }) => waited(nowMs - transitionMs, durationMs) };
}

export function waitExclude(
  durationMs: number,
  excluded: ReadonlySet<number>,
  zone: TimeZone,
): Rule {
  return {
    evaluate({ nowMs, transitionMs }) {
      let countedMs = 0;
      // Back from today, and no further than needed: a transition may be dated to the year 1.
      let date = zone.wallTime(nowMs).date;
      for (let untilMs = nowMs; untilMs > transitionMs && countedMs <= durationMs; date--) {
        const fromMs = Math.max(zone.startOf(date), transitionMs);
        if (!excluded.has(weekdayOf(date))) countedMs += untilMs - fromMs;
        untilMs = fromMs;
      }
      return waited(countedMs, durationMs);
    },
  };
}

function waited(elapsedMs: number, durationMs: number): Verdict {
  const duration = formatDuration(durationMs);
  if (elapsedMs > durationMs) return verdict(true, `the wait of ${duration} is over`);
  const info = { remaining_seconds: (durationMs - elapsedMs) / 1000 };
  // The reason leaves out what remains, so that a stored blocker does not change on every pass.
  return verdict(false, `the wait of ${duration} is not over`, info);
}

export function stagger(name: string, probe: StaggerProbe): Rule {
  return probing(name, probe, ({ leases }, { nowMs }) => {
    const free = leases.find(({ takenUntilMs }) => nowMs > takenUntilMs);
    if (free) return verdict(true, `Lease ${probe.namespace}/${free.name} is free`);
    const next = leases.reduce((a, b) => (b.takenUntilMs < a.takenUntilMs ? b : a));
    const reason = `Lease ${probe.namespace}/${next.name} is taken until ${new Date(next.takenUntilMs).toISOString()}`;
    const availableInSec = leases.map(({ takenUntilMs }) => (takenUntilMs - nowMs) / 1000);
    return {
      ref: leaseRef(probe.namespace, next.name),
      ...verdict(false, reason, { availableInSec }),
    };
  });
}

export function leaseRef(namespace: string, name: string) {
  return { apiVersion: "coordination.k8s.io/v1", kind: "Lease", namespace, name } as const;
}
