// What must be true once the faults have stopped.
import { entriesOf, type History } from "../history.ts";

export function* unserved(history: History): Iterable<string> {
  const waiting = new Map<string, string>();
  for (const entry of history) {
    if (entry.type === "began") {
      waiting.set(entry.op, "it was told nothing");
    } else if (entry.type === "blocked" && waiting.has(entry.op)) {
      waiting.set(entry.op, `it last heard ${entry.reason}: ${entry.message}`);
    } else if (entry.type === "finished" || entry.type === "failed") {
      waiting.delete(entry.op);
    } else if (entry.type === "left") {
      for (const [op, news] of waiting) yield `${op} never finished: ${news}`;
    }
  }
}

export function failures(history: History): string[] {
  return entriesOf(history, "failed").map(({ op, error }) => `${op}: ${error}`);
}

export function leftHeld(history: History): string[] {
  return entriesOf(history, "left").flatMap(({ things }) => things);
}
