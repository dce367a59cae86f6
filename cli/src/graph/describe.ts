import type { Change, Progress, Run, Vertex } from "@paddock/client";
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

/** What to do about a failure, where a flag can. */
const ADVICE: Readonly<Record<string, string>> = {
  FIELD_CONFLICT: "--force-conflicts takes the fields over",
  IMMUTABLE: "--recreate deletes the object and creates it again",
};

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

/** Such as `web.yaml:12: Deployment.apps/shop/web: …`. */
export function describeFailure({ id, source, failure }: Vertex | Change): string {
  const place = source?.file ? `${source.file}:${source.line}: ` : "";
  const advice = ADVICE[failure?.reason ?? ""];
  const message = failure?.message ?? "";
  const flag = advice?.split(" ")[0] ?? "";
  return `${place}${id}: ${message}${advice && !message.includes(flag) ? ` (${advice})` : ""}`;
}
