import type { Note, Pod } from "@paddock/api/capacity";
import { exactly, percentOf, short } from "@paddock/words";
import type { Use } from "@paddock/words/capacity";
import { bar } from "../shared/figures.ts";
import { type Cell, printable, table } from "../shared/output.ts";

export const USE_HEADER = ["RESOURCE", "USE", "%", "REQUESTED", "OF", "FREE", "UNAVAILABLE"];

const MOST_ROWS = 20;

/** `NODE_CLASS_ACTIVE` as `active`. */
export function inWords(value: string): string {
  const word = value
    .replace(/^(?:NODE_CLASS|POD_CLASS|SOURCE)_/, "")
    .replace(/^QUEUED_.*/, "QUEUED");
  return word.toLowerCase().replaceAll("_", " ");
}

/** Paragraphs, less the empty ones. */
export function sections(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** A heading with an indented line for each of `lines`, or nothing if there are none. */
export function listing(heading: string, lines: readonly string[]): string {
  return lines.length === 0
    ? ""
    : [heading, ...lines.map((line) => `  ${printable(line)}`)].join("\n");
}

/** The first rows of a table, and a line that counts the rest. `total` is for rows that are not given. */
export function topOfTable(
  header: readonly string[],
  rows: readonly Cell[][],
  all = false,
  total = rows.length,
): string {
  if (rows.length === 0) return "";
  const shown = all ? rows : rows.slice(0, MOST_ROWS);
  const more = total - shown.length;
  return (
    table(header, shown) +
    (more > 0 ? `\n(and ${more} more${all ? "" : ": --all lists them"})` : "")
  );
}

export function useRow(use: Use): Cell[] {
  const { resource, requested, allocatable, free, unavailable } = use;
  const amounts = [requested, allocatable, free].map((milli) => short(resource, milli));
  return [
    resource,
    bar({ whole: allocatable, free, unavailable }),
    percentOf(requested, allocatable)?.padStart(4),
    ...amounts,
    unavailable > 0n ? short(resource, unavailable) : undefined,
  ];
}

export function describeUnmodelled(notes: readonly Note[]): string {
  return listing(
    "Not allowed for, so the truth may differ:",
    notes.map(({ message }) => message),
  );
}

export function labelList(labels: Readonly<Record<string, string>> = {}): string[] {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .sort();
}

export function podTable(pods: readonly Pod[]): string {
  const rows = pods.map((pod): Cell[] => [
    pod.namespace,
    pod.name,
    inWords(pod.podClass) + (pod.preemptible ? ", preemptible" : ""),
    pod.node,
    pod.owner,
    exactly(pod.requests),
  ]);
  return table(["NAMESPACE", "NAME", "CLASS", "NODE", "OWNER", "REQUESTS"], rows, "No pods.");
}
