// From what someone asks for to a stored request.
import { matchesSelector, type Selector } from "@paddock/resources";
import type { Cause } from "@paddock/runtime/cause";
import { MOST_NODES, noRoomFor, pastLimit } from "@paddock/runtime/limits";
import type { Labels } from "../checks/types.ts";
import { fitProblem } from "../chores/checking.ts";
import type { Bundles } from "../chores/chore.ts";
import { LIMITS } from "../limits.ts";
import type { RequestTransaction } from "./book.ts";
import { nodeNotFound, refuse, type Refused } from "./refusals.ts";
import type { DrainOptions, Request, RolloutOptions, Work } from "./request.ts";
import { settle, updateRequest } from "./settle.ts";

export const DEFAULT_DRAIN: DrainOptions = {
  preflight: true,
  timeoutMs: 10 * 60_000,
  onTimeout: "fail",
};

export type Amount = { readonly count: number } | { readonly percent: number };

export interface Submission extends Cause {
  readonly id: string;
  readonly owner: string;
  readonly reason: string;
  readonly selector: string;
  readonly fingerprint: string;
  readonly nodes: readonly string[];
  readonly drain: DrainOptions;
  readonly rollout: Omit<RolloutOptions, "maxUnavailable"> & { readonly maxUnavailable: Amount };
  readonly needsApproval: boolean;
  readonly work?: Work | undefined;
  readonly bundles?: Omit<Bundles, "request"> | undefined;
}

export interface Candidate {
  readonly labels: Labels;
  /** Broken, or cordoned by someone. */
  readonly down: boolean;
  readonly runsPaddock: boolean;
}

/**
 * The named nodes in their order, and then the selected ones by name. Those that are down come
 * first, since they take up room until they are repaired, and those that run Paddock come last.
 */
export function chooseNodes(
  fleet: ReadonlyMap<string, Candidate>,
  named: readonly string[],
  selector: { readonly text: string; readonly parsed: Selector } | undefined,
): string[] | Refused {
  const missing = named.filter((name) => !fleet.has(name));
  if (missing.length > 0) return nodeNotFound([...new Set(missing)]);
  const selected = selector
    ? [...fleet].filter(([, { labels }]) => matchesSelector(selector.parsed, labels))
    : [];
  if (selector && selected.length === 0) {
    const message = `no node matches "${selector.text}": \`kubectl get nodes --show-labels\` shows their labels`;
    return refuse("NO_NODES_SELECTED", message);
  }
  const rank = (name: string): number => {
    const node = fleet.get(name);
    return node?.down ? 0 : node?.runsPaddock ? 2 : 1;
  };
  const chosen = new Set([...named, ...selected.map(([name]) => name).sort()]);
  return [...chosen].sort((a, b) => rank(a) - rank(b));
}

/** Refuses bundles that could not be run on all of the chosen nodes. */
export function checkBundles(
  fleet: ReadonlyMap<string, Candidate>,
  chosen: string[],
  { bundles, rollout }: Pick<Submission, "bundles" | "rollout">,
): string[] | Refused {
  if (!bundles) return chosen;
  const nodes = chosen.map((name) => ({ name, labels: fleet.get(name)?.labels ?? {} }));
  const together = Math.min(nodes.length, countOf(rollout.maxUnavailable, nodes.length)) > 1;
  const problem =
    fitProblem(bundles.run, nodes, together) ?? fitProblem(bundles.verify, nodes, together);
  return problem === undefined ? chosen : refuse("INVALID_BUNDLE", problem);
}

/** The oldest unfinished request in which this caller asked for the same. */
export function findTwin(
  { book }: RequestTransaction,
  { caller, fingerprint }: Pick<Submission, "caller" | "fingerprint">,
): Request | undefined {
  return [...book.requests.values()]
    .filter((each) => each.fingerprint === fingerprint && each.caller.name === caller.name)
    .filter(({ cancellation }) => !cancellation)
    .sort((a, b) => a.number - b.number)[0];
}

function checkRoom(things: string, total: number, most: number): Refused | undefined {
  if (total <= most) return undefined;
  return refuse("LIMIT_EXCEEDED", noRoomFor(things, total, most, "complete or cancel some"));
}

export function submit(tx: RequestTransaction, submission: Submission): Request | Refused {
  const { book, nowMs } = tx;
  const { nodes, rollout, bundles, ...given } = submission;
  if (nodes.length > MOST_NODES) {
    const message = `the request ${pastLimit(nodes.length, MOST_NODES, "nodes")}: split it`;
    return refuse("LIMIT_EXCEEDED", message);
  }
  const full =
    checkRoom("unfinished requests", book.requests.size + 1, LIMITS.requests) ??
    checkRoom("nodes in unfinished requests", book.holds.size + nodes.length, LIMITS.holds) ??
    (bundles &&
      checkRoom("unfinished requests with bundles", book.bundles.size + 1, LIMITS.withBundles));
  if (full) return full;
  if (bundles) book.bundles.put({ request: given.id, ...bundles });
  const request: Request = {
    ...given,
    number: tx.nextNumber(),
    rollout: { ...rollout, maxUnavailable: countOf(rollout.maxUnavailable, nodes.length) },
    wave: { number: 1, size: Math.min(rollout.canary || Infinity, nodes.length) },
    failures: 0,
    createdAtMs: nowMs,
  };
  const enteredAtMs = { queued: nowMs };
  for (const [index, node] of nodes.entries()) {
    book.holds.put({ request: request.id, node, index, phase: "queued", enteredAtMs, attempt: 1 });
  }
  updateRequest(tx, "created", request, { caller: request.caller, trace: request.trace });
  return settle(tx, request.id);
}

/** Never 0, which would leave a small request waiting for ever. */
function countOf(amount: Amount, total: number): number {
  return "count" in amount ? amount.count : Math.max(1, Math.floor((total * amount.percent) / 100));
}
