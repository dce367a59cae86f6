// What a run exercised. One that did too little would keep every promise, and prove nothing.
import { budgetUsage, leaseUsage, podUsage, type Reading } from "./checker/usage.ts";
import { OPENING_FAULTS } from "./faults/index.ts";
import { type Entry, type History, READERS } from "./history.ts";
import type { Limits } from "./limits.ts";

/** A longer run must do the least again for each of these. */
const FAULTS_PER_LEAST = 200;

const LEAST: Readonly<Record<string, number>> = {
  "operations: lease, released": 20,
  "operations: borrow, expired": 1,
  "operations: resize, resized": 1,
  "grants: gpu-node": 3,
  "grants: cpu-node": 1,
  "grants: rig": 3,
  "grants: with a namespace": 3,
  "grants: with no namespace": 3,
  "drains: request": 2,
  "drains: profile": 1,
  "waits: lease, QUOTA_EXCEEDED": 1,
  "waits: request, RESOURCE_HELD": 1,
  "seen: a node removed": 1,
  "seen: a pod evicted": 1,
  "seen: a lease quota full": 1,
  "seen: a pod quota full": 1,
  "seen: a budget full": 1,
};

/** Counts, each under `GROUP: WHAT`. */
export type Tally = ReadonlyMap<string, number>;

export function tallyOf(history: History, limits: Limits): Tally {
  const full = (what: string, readings: Iterable<Reading>) =>
    [...readings].filter(({ users, max }) => users.length >= max).map(() => `seen: ${what} full`);
  const counts = new Map<string, number>();
  for (const name of [
    ...history.flatMap(countedAs),
    ...full("a lease quota", leaseUsage(history, limits)),
    ...full("a pod quota", podUsage(history, limits)),
    ...full("a budget", budgetUsage(history, limits)),
  ]) {
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return counts;
}

function countedAs(entry: Entry): string[] {
  switch (entry.type) {
    case "finished":
      return [`operations: ${actorOf(entry)}, ${entry.outcome}`];
    case "healed":
      return [`faults: ${entry.kind}`];
    case "calm":
      return ["seen: a calm between faults"];
    case "event":
      return entry.reader === READERS.outbox ? [`events: ${entry.service}`] : [];
    case "granted":
      return [
        `grants: with ${entry.namespace ? "a" : "no"} namespace`,
        ...new Set(entry.resources.map(({ type }) => `grants: ${type}`)),
      ];
    case "blocked":
      return [`waits: ${actorOf(entry)}, ${entry.reason}`];
    case "drained":
      return [`drains: ${actorOf(entry)}`];
    case "noticed":
      return ["seen: a holder given notice"];
    case "node":
      return entry.state === "gone" ? ["seen: a node removed"] : [];
    case "pod":
      return entry.state === "evicted" ? ["seen: a pod evicted"] : [];
    default:
      return [];
  }
}

function actorOf({ op }: { op: string }): string {
  return op.slice(0, op.indexOf("."));
}

export function shortfalls(tally: Tally): string[] {
  const times = Math.max(1, Math.floor(totalOf(tally, "faults") / FAULTS_PER_LEAST));
  return [
    ...Object.entries(LEAST).map(([name, least]) => [name, least * times] as const),
    ...OPENING_FAULTS.map(({ kind }) => [`faults: ${kind}`, 1] as const),
  ]
    .filter(([name, least]) => (tally.get(name) ?? 0) < least)
    .map(([name, least]) => `${name}: ${tally.get(name) ?? 0}, and at least ${least} are needed`);
}

export function describeTally(tally: Tally): string {
  const total = (group: string) => totalOf(tally, group);
  const lines = [...tally.keys()]
    .toSorted()
    .map((name) => `${`${tally.get(name)}`.padStart(7)}  ${name}`);
  return [`${total("operations")} operations, ${total("faults")} faults`, ...lines].join("\n");
}

function totalOf(tally: Tally, group: string): number {
  return [...tally].reduce((sum, [name, count]) => sum + (name.startsWith(group) ? count : 0), 0);
}
