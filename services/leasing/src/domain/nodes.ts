// Types that mirror a capacity pool: one resource for each node.
import { sameJson } from "@paddock/kube/json";
import type { Blocker, Cause } from "@paddock/runtime/cause";
import { demandOn } from "./demand.ts";
import { discard, endHold } from "./ending.ts";
import { withdrawOfferOn } from "./offers.ts";
import type { NodeFacts, NodeType, Resource } from "./resource.ts";
import { STATE } from "./states.ts";
import { addResource, changeResource, traceForStep, writeResource } from "./stocking.ts";
import type { Transaction } from "./transaction.ts";

/** A node as capacity sees it. */
export interface SeenNode {
  readonly name: string;
  readonly uid: string;
  readonly pool: string;
  readonly labels: Resource["labels"];
  readonly condition: keyof typeof CONDITIONS | "active";
  /** It runs no pods but DaemonSets'. */
  readonly empty: boolean;
}

export type SeenPool = Required<Pick<NodeType, "growthLimit" | "newNodeLabels">>;

const CONDITIONS = {
  booting: ["NODE_NOT_READY", "is still starting"],
  broken: ["NODE_NOT_READY", "is not ready"],
  leaving: ["NODE_LEAVING", "is on its way out of the cluster"],
  draining: ["NODE_DRAINING", "is being drained"],
  cordoned: ["NODE_CORDONED", "is cordoned"],
} as const;

/** Takes a whole listing of a type's pool. Returns the nodes whose names other resources have. */
export function mirrorPool(
  tx: Transaction,
  type: string,
  pool: SeenPool,
  nodes: readonly SeenNode[],
): string[] {
  const old = tx.fleet.nodeTypes.get(type);
  if (!old) return [];
  putNodeType(tx, { ...old, ...pool, blocker: undefined });
  const listed = new Set(nodes.map(({ name }) => name));
  for (const { name, node } of Array.from(tx.fleet.matching({ type, count: 1 }))) {
    if (node?.pool === old.pool && !listed.has(name)) mirrorNode(tx, name, undefined);
  }
  // A listing can get ahead of the event that would put a new node's set-up in its waiter's trace.
  const { trace } = demandOn(tx.fleet, { ...old, ...pool }) ?? {};
  return nodes.filter((seen) => !mirrorNode(tx, seen.name, seen, trace)).map(({ name }) => name);
}

/** `seen` is undefined for a node that is gone. False if another resource has its name. */
export function mirrorNode(
  tx: Transaction,
  name: string,
  seen: SeenNode | undefined,
  trace = tx.cause.trace,
): boolean {
  const known = tx.fleet.resources.get(name);
  if (known && !known.node) return false;
  if (known && (known.node?.uid !== seen?.uid || known.node?.pool !== seen?.pool)) lose(tx, known);

  const nodeType = seen && tx.fleet.nodeTypeOf(seen.pool);
  const kept = tx.fleet.resources.get(name);
  if (!seen || !nodeType) return true;
  if (!kept) add(tx, nodeType, seen, trace);
  else if (!kept.leaving) update(tx, kept, wantedOf(tx, nodeType, seen));
  return true;
}

/** Records why a pool's nodes may be out of date. */
export function blockPool(tx: Transaction, type: string, blocker: Blocker): void {
  const old = tx.fleet.nodeTypes.get(type);
  if (old) putNodeType(tx, { ...old, blocker });
}

/** Capacity refused to pin the node, so it goes to nobody until it is next looked at. */
export function barNode(tx: Transaction, name: string, obstacle: Blocker): void {
  const resource = tx.fleet.resource(name);
  const { node, labels } = resource;
  if (node) update(tx, resource, { labels, node: { ...node, obstacle } });
  withdrawOfferOn(tx, name);
}

export function putNodeType(tx: Transaction, nodeType: NodeType): void {
  if (sameJson(tx.fleet.nodeTypes.get(nodeType.type), nodeType)) return;
  tx.fleet.nodeTypes.put(nodeType);
  tx.stirred.add(nodeType.type);
  tx.shrunk.add(nodeType.type);
}

function add(tx: Transaction, nodeType: NodeType, seen: SeenNode, trace: Cause["trace"]): void {
  const { type, initialState } = nodeType;
  const { labels, node } = wantedOf(tx, nodeType, seen);
  const state = tx.fleet.policy(type).setup ? STATE.dirty : initialState;
  const rest = { initialState, node, trace: traceForStep(trace, state) };
  addResource(tx, { name: seen.name, type, state, origin: "node", labels }, rest);
}

interface Wanted {
  readonly labels: Resource["labels"];
  readonly node: NodeFacts;
}

function wantedOf(tx: Transaction, { type, labels }: NodeType, seen: SeenNode): Wanted {
  const { uid, pool, empty } = seen;
  const obstacle = obstacleOf(seen, tx.fleet.policy(type).exclusive ?? true);
  return { labels: { ...seen.labels, ...labels }, node: { uid, pool, empty, obstacle } };
}

function obstacleOf({ name, condition, empty }: SeenNode, exclusive: boolean): Blocker | undefined {
  if (condition === "active" && (empty || !exclusive)) return undefined;
  const [reason, problem] =
    condition === "active" ? ["NODE_IN_USE", "runs other pods"] : CONDITIONS[condition];
  return { reason, message: `node ${name} ${problem}`, ref: `node/${name}` };
}

function update(tx: Transaction, old: Resource, { labels, node }: Wanted): void {
  const relabelled = !sameJson(old.labels, labels);
  if (!relabelled && sameJson(old.node, node)) return;
  // What happens on a node is no sign of life from its holder.
  const change = { node, labels: relabelled ? labels : old.labels, updatedAtMs: old.updatedAtMs };
  (relabelled || !old.holder ? changeResource : writeResource)(tx, old, change);
  if (node.obstacle && old.holder?.takenFrom === STATE.free) withdrawOfferOn(tx, old.name);
}

/** A lease is granted whole, and so it ends whole. */
function lose(tx: Transaction, { name }: Resource): void {
  withdrawOfferOn(tx, name);
  const lease = tx.fleet.leaseOn(tx.fleet.resource(name));
  if (lease) endHold(tx, lease, { reason: "node-gone" });
  const left = tx.fleet.resources.get(name);
  if (left?.node) discard(tx, left);
}
