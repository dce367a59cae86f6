import type { Progress, Run } from "@paddock/client";
import { plural, roughly } from "../shared/output.ts";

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

/** Such as `apply shop succeeded in 2s: 35 objects (3 created, 32 unchanged)`. */
export function describeEnd(run: Run): string {
  const counts = describeCounts(run.progress);
  const objects = plural(run.progress?.total ?? 0, "object") + (counts && ` (${counts})`);
  const took = run.startTime ? ` in ${durationOf(run)}` : "";
  return `${inWords(run.kind)} ${run.name || run.id} ${inWords(run.state)}${took}: ${objects}`;
}

export function durationOf({ startTime, endTime }: Run): string | undefined {
  return startTime && roughly((endTime?.getTime() ?? Date.now()) - startTime.getTime());
}
