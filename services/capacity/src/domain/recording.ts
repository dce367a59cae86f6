// The cluster is the truth, so events come from comparing it with what was last recorded.
import type { ClusterNode, PoolSizing } from "@paddock/capacity-model";
import { isIdle } from "@paddock/capacity-model/internal";
import { type Cause, PADDOCK } from "@paddock/runtime/cause";
import type { Picture } from "./picture.ts";
import type { NodeState } from "./rows.ts";
import { blockerOf } from "./scaling.ts";
import { targetKey } from "./targets.ts";
import type { Transaction } from "./transaction.ts";

export function changedPools({ entries, registry }: Picture): string[] {
  const gone = Array.from(registry.poolStates.values(), ({ name }) => name).filter(
    (name) => !entries.has(name),
  );
  const changed = [...entries].filter(([name, { origin, version }]) => {
    const state = registry.poolStates.get(name);
    return state?.origin !== origin || state.version !== version;
  });
  return [...changed.map(([name]) => name), ...gone];
}

export function recordPool(tx: Transaction, picture: Picture, name: string): void {
  const { poolStates } = tx.registry;
  const entry = picture.entries.get(name);
  const state = poolStates.get(name);
  if (!entry) {
    poolStates.delete(name);
    if (state) tx.emit({ type: "pool.deleted", state });
    return;
  }
  const { origin, version, pool } = entry;
  if (state?.origin === origin && state.version === version) return;
  const keepsSize = origin !== "nodes" && targetKey(state?.target) === targetKey(pool.target);
  const { size, resizedAtMs } = (keepsSize && state) || {};
  const short = state?.short ?? false;
  poolStates.put({ name, origin, version, target: pool.target, size, resizedAtMs, short });
  tx.emit({ type: state ? "pool.updated" : "pool.created", entry });
}

/** The pools that have become short of room, or have ceased to be. */
export function changedShortages({ sizing, registry }: Picture): PoolSizing[] {
  return sizing.pools.filter(({ pool, needed, current, unmet }) => {
    const state = registry.poolStates.get(pool);
    const short = needed > current || unmet.length > 0;
    // While a resize is under way, the size and the nodes disagree.
    return state !== undefined && state.short !== short && !registry.openResize(pool);
  });
}

export function recordShortages(tx: Transaction): void {
  const picture = tx.picture();
  for (const sizing of changedShortages(picture)) {
    const state = tx.registry.poolStates.get(sizing.pool);
    if (!state) continue;
    tx.registry.poolStates.put({ ...state, short: !state.short });
    const blocker = blockerOf(picture, sizing);
    tx.emit({ type: state.short ? "pool.satisfied" : "pool.short", sizing, blocker });
  }
}

/** The recorded nodes that the view lacks. One that cannot be read has not left. */
export function vanishedNodes({ registry, snapshot: { cluster } }: Picture): NodeState[] {
  const unread = new Set(
    cluster.malformed.flatMap(({ objectKind, key }) => (objectKind === "Node" ? [key] : [])),
  );
  return [...registry.nodeStates.values()].filter(
    ({ name, uid }) => cluster.nodes.get(name)?.uid !== uid && !unread.has(name),
  );
}

export function recordDeparture(tx: Transaction, name: string): void {
  const state = tx.registry.nodeStates.get(name);
  if (!state) return;
  tx.registry.nodeStates.delete(name);
  tx.emit({ type: "node.left", state });
}

/** A node that has replaced a namesake is left out until that one's departure is recorded. */
export function changedNodes(picture: Picture): string[] {
  const changed: string[] = [];
  for (const node of picture.snapshot.cluster.nodes.values()) {
    const state = picture.registry.nodeStates.get(node.name);
    if (!state || (state.uid === node.uid && differs(state, stateOf(picture, node)))) {
      changed.push(node.name);
    }
  }
  return changed;
}

export function recordNodes(tx: Transaction, names: readonly string[]): void {
  const picture = tx.picture();
  for (const name of names) {
    const node = picture.snapshot.cluster.nodes.get(name);
    if (node) recordNode(tx, picture, node);
  }
}

function recordNode(tx: Transaction, picture: Picture, node: ClusterNode): void {
  const { nodeStates } = tx.registry;
  const before = nodeStates.get(node.name);
  const now = stateOf(picture, node);
  if (before && (before.uid !== now.uid || !differs(before, now))) return;
  if (before?.pool !== now.pool) {
    recordDeparture(tx, node.name);
    const trace = takeArrival(tx, now.pool);
    nodeStates.put({ ...now, trace: now.nodeClass === "bootstrapping" ? trace : undefined });
    tx.emit({ type: "node.joined", picture, node }, inTrace(trace));
  } else if (before.nodeClass === now.nodeClass) {
    nodeStates.put({ ...before, etag: now.etag, idle: now.idle });
    tx.emit({ type: "node.updated", picture, node });
  } else {
    nodeStates.put(now);
    const previousClass = before.nodeClass;
    tx.emit({ type: "node.reclassified", picture, node, previousClass }, inTrace(before.trace));
  }
}

/** Counts a new node against the oldest resize that awaits one, and gives that resize's trace. */
function takeArrival(tx: Transaction, pool: string): Cause["trace"] | undefined {
  const [resize] = [...tx.registry.resizesOf(pool)]
    .filter(
      ({ awaitedNodes, phase }) => awaitedNodes > 0 && (phase === "writing" || phase === "done"),
    )
    .sort((a, b) => a.serial - b.serial);
  if (resize) tx.registry.resizes.put({ ...resize, awaitedNodes: resize.awaitedNodes - 1 });
  return resize?.cause.trace;
}

function inTrace(trace: Cause["trace"] = {}): Cause {
  return { caller: PADDOCK.caller, trace };
}

function stateOf({ snapshot, surroundings, nowMs }: Picture, node: ClusterNode): NodeState {
  return {
    name: node.name,
    uid: node.uid,
    pool: snapshot.poolOf(node).name,
    nodeClass: snapshot.classOf(node),
    sinceMs: nowMs,
    etag: surroundings.etagOf(node),
    idle: isIdle(node),
    trace: undefined,
  };
}

function differs(a: NodeState, b: NodeState): boolean {
  return a.pool !== b.pool || a.nodeClass !== b.nodeClass || a.etag !== b.etag || a.idle !== b.idle;
}
