// What a holder is promised.
import { entriesOf, type EntryOf, type Grant, type History, type NodeState } from "../history.ts";
import { holds, overlapsIn, tenuresOf } from "./tenures.ts";

export function* sharedResources(history: History): Iterable<string> {
  for (const [tenure, others] of overlapsIn(history)) {
    for (const { name } of tenure.resources) {
      const other = others.find((each) => holds(each, name));
      if (other) yield `${name} was held by ${other.lease} and ${tenure.lease} at once`;
    }
  }
}

export function* drainsUnderHolders(history: History): Iterable<string> {
  yield* leasedWhile("out", history);
  const evictions = entriesOf(history, "pod").filter(({ state }) => state === "evicted");
  for (const tenure of tenuresOf(history)) {
    const { lease, from, to, revisions } = tenure;
    for (const { name, node, revision } of evictions) {
      if (revision > revisions.from && revision <= revisions.to && holds(tenure, node)) {
        yield `pod ${name} was evicted from ${node} at revision ${revision}, under ${lease}`;
      }
    }
    for (const { op, node } of entriesOf(history.slice(from, to), "drained")) {
      if (holds(tenure, node)) yield `${op} was told that ${node} is drained, under ${lease}`;
    }
  }
}

export function* shrinksUnderHolders(history: History): Iterable<string> {
  yield* leasedWhile("gone", history);
  for (const { lease, reason } of entriesOf(history, "ended")) {
    if (reason === "node_gone") yield `${lease} ended because its node was gone`;
  }
}

/** What could rightly end a lease early, since its operation began. */
interface Threats {
  /** Those that have had a deadline. */
  readonly nodes: Set<string>;
  /** How far each of leasing's clocks has been off. */
  readonly offsetsMs: number[];
}

export function* leasesCutShort(history: History): Iterable<string> {
  const deadlines = new Map<string, readonly string[]>();
  const steps = new Map<number, number>();
  const underWay = new Map<string, Threats>();
  const grants = new Map<string, EntryOf<"granted">>();
  for (const entry of history) {
    if (entry.type === "began") {
      const nodes = new Set([...deadlines.values()].flat());
      underWay.set(entry.op, { nodes, offsetsMs: [0, ...steps.values()] });
    } else if (entry.type === "deadline") {
      deadlines.set(entry.op, entry.nodes);
      for (const { nodes } of underWay.values()) for (const node of entry.nodes) nodes.add(node);
    } else if (entry.type === "fault" && entry.step?.service === "leasing") {
      steps.set(entry.id, entry.step.ms);
      for (const { offsetsMs } of underWay.values()) offsetsMs.push(entry.step.ms);
    } else if (entry.type === "healed") {
      steps.delete(entry.id);
    } else if (entry.type === "finished") {
      deadlines.delete(entry.op);
      underWay.delete(entry.op);
    } else if (entry.type === "granted") {
      grants.set(entry.lease, entry);
    } else if (entry.type === "ended") {
      const grant = grants.get(entry.lease)!;
      if (isDue(entry, grant, underWay.get(grant.op)!)) continue;
      yield `${entry.lease} ended as ${entry.reason}, with ${entry.leftMs} ms of its TTL left`;
    }
  }
}

function isDue({ reason, leftMs }: EntryOf<"ended">, { resources }: Grant, threats: Threats) {
  const { nodes, offsetsMs } = threats;
  if (reason === "revoked") return resources.some(({ name }) => nodes.has(name));
  if (reason === "expired") return leftMs <= Math.max(...offsetsMs) - Math.min(...offsetsMs);
  // The last of these is another promise's business.
  return reason === "released" || reason === "node_gone";
}

function* leasedWhile(state: NodeState, history: History): Iterable<string> {
  const spans = spansOf(state, history);
  for (const { lease, resources, revisions } of tenuresOf(history)) {
    for (const { name } of resources) {
      const span = spans
        .get(name)
        ?.find(({ from, to }) => from <= revisions.to && revisions.from < to);
      if (span) yield `${name} was ${state} from revision ${span.from}, under ${lease}`;
    }
  }
}

/** For each node, the revisions at which it came into a state and left it. */
function spansOf(state: NodeState, history: History) {
  const spans = new Map<string, { from: number; to: number }[]>();
  for (const entry of entriesOf(history, "node")) {
    const own = spans.get(entry.name) ?? [];
    spans.set(entry.name, own);
    const open = own.at(-1)?.to === Infinity ? own.at(-1) : undefined;
    if (entry.state === state && !open) own.push({ from: entry.revision, to: Infinity });
    if (entry.state !== state && open) open.to = entry.revision;
  }
  return spans;
}
