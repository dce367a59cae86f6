import { toYaml } from "@paddock/documents";
import { structuredPatch } from "diff";
import { showable, type Sides } from "../domain/preview.ts";
import type { Ref } from "../domain/ref.ts";

/** The search is quadratic in this. Past it, the diff replaces one text with the other. */
const MOST_EDITS = 1000;

/** The hunks of a unified diff between the two sides, as YAML. */
export function diffOf(ref: Ref, sides: Sides): string {
  const { before, after } = showable(ref, sides);
  const [from, to] = [before ? toYaml(sorted(before)) : "", after ? toYaml(sorted(after)) : ""];
  if (from === to) return "";
  const options = { context: 3, maxEditLength: MOST_EDITS };
  const patch = from && to ? structuredPatch("", "", from, to, "", "", options) : undefined;
  return (patch?.hunks ?? [replacement(from, to)])
    .map(({ oldStart, oldLines, newStart, newLines, lines }) => {
      return `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@\n${lines.join("\n")}\n`;
    })
    .join("");
}

function replacement(from: string, to: string) {
  const marked = (mark: string, text: string): string[] =>
    text
      .split("\n")
      .slice(0, -1)
      .map((line) => mark + line);
  const [removed, added] = [marked("-", from), marked("+", to)];
  return {
    oldStart: Math.min(1, removed.length),
    oldLines: removed.length,
    newStart: Math.min(1, added.length),
    newLines: added.length,
    lines: removed.concat(added),
  };
}

/** A manifest and the server order keys differently. */
function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, field]) => [key, sorted(field)]));
}
