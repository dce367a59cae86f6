import type { Run } from "@paddock/client";
import { plural } from "@paddock/words";
import { describeCounts, durationOf, inWords } from "@paddock/words/graph";

/** Such as `apply shop succeeded in 2s: 35 objects (3 created, 32 unchanged)`. */
export function describeEnd(run: Run): string {
  const counts = describeCounts(run.progress);
  const objects = plural(run.progress?.total ?? 0, "object") + (counts && ` (${counts})`);
  const took = run.startTime ? ` in ${durationOf(run)}` : "";
  return `${inWords(run.kind)} ${run.name || run.id} ${inWords(run.state)}${took}: ${objects}`;
}
