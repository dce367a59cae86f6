import type { Note, Pod, Pool, PoolStatus, Sizing, Taint } from "@paddock/api/capacity";
import { bar, percentOf, short } from "../shared/figures.ts";
import { type Cell, plural, printable, table } from "../shared/output.ts";
import { exactly, type Use } from "./figures.ts";

export const COUNTED_CLASSES = [
  "active",
  "bootstrapping",
  "cordoned",
  "broken",
  "leaving",
] as const;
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

/** Such as `3 nodes (2 active, 1 cordoned)`. */
export function describeNodes(status: PoolStatus | undefined): string {
  const total = status?.total?.nodes ?? 0;
  const classes = COUNTED_CLASSES.filter((name) => status?.[name]?.nodes);
  const counts = classes.map((name) => `${status?.[name]?.nodes} ${name}`).join(", ");
  const excluded = status?.excludedNodes ? ` and ${status.excludedNodes} excluded` : "";
  return (
    plural(total, "node") +
    (total === (status?.active?.nodes ?? 0) ? "" : ` (${counts})`) +
    excluded
  );
}

/** Such as `4 (from 0 to 10, 1 not provisioned)`. */
export function describeSize({ size, rules, status }: Pool): string | undefined {
  const remarks = [
    rules && `from ${rules.minSize} to ${rules.maxSize}`,
    status?.notProvisionedShapes && `${status.notProvisionedShapes} not provisioned`,
  ].filter(Boolean);
  if (size === undefined) return remarks[0] || undefined;
  return remarks.length > 0 ? `${size} (${remarks.join(", ")})` : String(size);
}

/** Such as `should grow from 2 to 5`. Undefined if it is right as it is. */
export function describeAdvice({
  currentSize,
  recommendedSize,
  neededSize,
}: Sizing): string | undefined {
  const capped =
    neededSize > recommendedSize ? `needs ${neededSize}, which its rules do not allow` : "";
  if (recommendedSize === currentSize) return capped || undefined;
  const verb = recommendedSize > currentSize ? "should grow" : "could shrink";
  return `${verb} from ${currentSize} to ${recommendedSize}${capped && `, and ${capped}`}`;
}

export function describeUnmodelled(notes: readonly Note[]): string {
  return listing(
    "Not allowed for, so the truth may differ:",
    notes.map(({ message }) => message),
  );
}

export function describeTaints(taints: readonly Taint[] = []): string {
  return taints
    .map(({ key, value, effect }) => `${key}${value && `=${value}`}:${effect}`)
    .join(", ");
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
