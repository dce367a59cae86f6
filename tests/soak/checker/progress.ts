// A fleet that does nothing keeps every other promise.
import { SERVICE_NAMES } from "../../support/fleet/values.ts";
import type { History } from "../history.ts";

/** What a stretch of history lacks of a write to each service and a grant, each begun within it. */
export function workMissingFrom(stretch: History): string[] {
  const missing = new Set([...SERVICE_NAMES.map((name) => `a write to ${name}`), "a grant"]);
  const begun = new Set<string>();
  const writes = new Map<string, string>();
  for (const entry of stretch) {
    if (entry.type === "began") begun.add(entry.op);
    if (entry.type === "write") writes.set(entry.op, `a write to ${entry.service}`);
    if (entry.type === "written") missing.delete(writes.get(entry.op) ?? "");
    if (entry.type === "granted" && begun.has(entry.op)) missing.delete("a grant");
  }
  return [...missing];
}

export function* idleCalms(history: History): Iterable<string> {
  let calmFrom = 0;
  for (const [at, { type }] of history.entries()) {
    if (type === "calm") calmFrom = at;
    const missing = type === "calm over" ? workMissingFrom(history.slice(calmFrom, at)) : [];
    if (missing.length > 0) yield `the calm from line ${calmFrom + 1} lacks ${missing.join(", ")}`;
  }
}
