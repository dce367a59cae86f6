import type { Duration } from "./generated/google/protobuf/duration.ts";

export function durationFromMs(ms: number): Duration {
  return { seconds: Math.trunc(ms / 1000), nanos: Math.trunc((ms % 1000) * 1e6) };
}

/** Rounds up, so that a short duration does not become none. */
export function durationToMs({ seconds, nanos }: Duration): number {
  return seconds * 1000 + Math.ceil(nanos / 1e6);
}
