import type { Progress, Run } from "@paddock/api/graph";
import { roughly } from "./text.ts";

const COUNTS = [
  "created",
  "updated",
  "unchanged",
  "deleted",
  "kept",
  "failed",
  "skipped",
  "cancelled",
] as const;

/** `OUTCOME_NOT_FOUND` as `not found`, and an unspecified value as nothing. */
export function inWords(value: string): string {
  const word = value.replace(/^(?:RUN_KIND|RUN_STATE|VERTEX_STATE|OUTCOME|ACTION)_/, "");
  return word === "UNSPECIFIED" ? "" : word.toLowerCase().replaceAll("_", " ");
}

/** Such as `3 created, 32 unchanged`. */
export function describeCounts(progress: Progress | undefined): string {
  const counts = COUNTS.filter((name) => progress?.[name]);
  return counts.map((name) => `${progress?.[name]} ${name}`).join(", ");
}

export function durationOf({ startTime, endTime }: Run): string | undefined {
  return startTime && roughly((endTime?.getTime() ?? Date.now()) - startTime.getTime());
}
