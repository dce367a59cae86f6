// A resize's life in the store. The leader carries it out between these steps.
import { resizePool, type ScaleTarget } from "@paddock/capacity-model";
import { isIdle } from "@paddock/capacity-model/internal";
import type { PoolEntry } from "./catalog.ts";
import { holds } from "./needs.ts";
import type { Picture } from "./picture.ts";
import { recordPool } from "./recording.ts";
import {
  etagMismatch,
  isRefused,
  NO_SHRINK_AFTER_RESTORE,
  poolNotDefined,
  poolNotFound,
  refuse,
  type Refused,
  viewStale,
} from "./refusals.ts";
import { refOfClaim, type Registry } from "./registry.ts";
import { isOpen, type NodeId, type Resize, type SizeChange } from "./rows.ts";
import { type Plan, planOf } from "./scaling.ts";
import { recordChange } from "./sizes.ts";
import { kindOf, onlyGrows, targetKey, targetRef } from "./targets.ts";
import type { Transaction } from "./transaction.ts";

/** Longer than a request is replayed, and than most nodes take to boot. */
const ENDED_RESIZE_KEPT_MS = 20 * 60_000;

const LONGEST_PHASE_MS = 60_000;

/** With an `id`, it has yet to be carried out. */
export type Requested = SizeChange & { readonly id?: string };

interface ResizeRequest {
  readonly name: string;
  readonly size: number;
  readonly etag: string;
  /** The cluster refused this call's own reading of the target. */
  readonly readRefused?: boolean;
}

export function requestResize(
  tx: Transaction,
  { name, size, etag, readRefused = false }: ResizeRequest,
): Requested | Refused {
  const picture = tx.picture();
  const entry = picture.entries.get(name);
  if (!entry) return poolNotFound(name);
  if (entry.origin === "nodes") return poolNotDefined(name);
  const { pool, units: from, shapesPerUnit } = entry;
  // It throws for a size outside the rules.
  resizePool(pool, size, { nowMs: tx.nowMs });
  const refused =
    whyNotNow(picture, entry, readRefused) ?? etagMismatch(`pool "${name}"`, etag, pool.version);
  if (refused) return refused;
  if (size % shapesPerUnit !== 0) {
    const message = `a node of pool "${name}" is ${shapesPerUnit} shapes: ask for a multiple of that`;
    return refuse("SIZE_OUTSIDE_RULES", message);
  }

  const to = size / shapesPerUnit;
  const request = { to, reason: "REQUESTED", message: "", cause: tx.cause } as const;
  const change = { ...request, from, shapesPerUnit, nodes: [] };
  if (to === from) return change;
  recordPool(tx, picture, name);
  if (!pool.target || from === undefined) {
    recordChange(tx, name, change);
    return change;
  }
  if (to < from && tx.registry.recovering) return NO_SHRINK_AFTER_RESTORE;
  const nodes = to < from ? nodesToRemove(picture, name, pool.target, from, to) : [];
  if (isRefused(nodes)) return nodes;
  const plan = { ...request, nodes, awaitedNodes: Math.max(0, to - from) };
  return openResize(tx, entry, pool.target, from, plan);
}

/** Plans again under the lock, so that no pin or other resize can have come in between. */
export function autoScale(tx: Transaction, names: readonly string[]): void {
  const picture = tx.picture();
  for (const sizing of picture.sizing.pools.filter(({ pool }) => names.includes(pool))) {
    const entry = picture.entries.get(sizing.pool);
    const plan = planOf(picture, sizing);
    if (!plan || !entry?.pool.target || entry.units === undefined) continue;
    openResize(tx, entry, entry.pool.target, entry.units, plan);
  }
}

/** Why a resize whose size has not been written should now be given up. */
export function whyDropped(
  picture: Picture,
  resize: Resize,
  settleMs: number,
): Refused | undefined {
  const { pool, target, reason, nodes } = resize;
  // An unanswered write, or a deposed leader's, may yet land. With the names taken off by then,
  // the target would choose a node of its own.
  if (resize.phase === "writing" && resize.to < resize.from) return undefined;
  if (picture.entries.get(pool)?.version !== resize.version) {
    return refuse("ETAG_MISMATCH", `the definition of pool "${pool}" changed first: try again`);
  }
  if (isOverdue(resize, picture.nowMs, settleMs)) {
    return refuse("TARGET_FAILED", `${targetRef(target)} could not be resized in time: try again`);
  }
  const needed =
    reason === "AUTO_SCALED" &&
    nodes.length > 0 &&
    picture.sizing.pools.some((sizing) => sizing.pool === pool && sizing.addNodes > 0);
  return needed ? refuse("NOT_ENOUGH_IDLE_NODES", "its idle nodes are needed again") : undefined;
}

/** What was right before an outage may be wrong after it. */
export function isOverdue({ phaseAtMs }: Resize, nowMs: number, settleMs: number): boolean {
  return nowMs - phaseAtMs > settleMs + LONGEST_PHASE_MS;
}

export function advanceResize(tx: Transaction, id: string, phase: "marked" | "writing"): void {
  const resize = tx.registry.resizes.get(id);
  if (resize && resize.phase !== phase && isOpen(resize)) {
    tx.registry.resizes.put({ ...resize, phase, phaseAtMs: tx.nowMs });
  }
}

export function endResize(tx: Transaction, id: string, refused?: Refused): void {
  const resize = tx.registry.resizes.get(id);
  if (!resize || !isOpen(resize)) return;
  const failure = refused && { reason: refused.reason, message: refused.message };
  const phase = failure ? "failed" : "done";
  tx.registry.resizes.put({ ...resize, phase, phaseAtMs: tx.nowMs, failure });
  const state = tx.registry.poolStates.get(resize.pool);
  if (!failure && targetKey(state?.target) === targetKey(resize.target)) {
    recordChange(tx, resize.pool, resize);
  }
}

export function oldResizes(registry: Registry, nowMs: number): string[] {
  return [...registry.resizes.values()]
    .filter((resize) => !isOpen(resize) && nowMs - resize.phaseAtMs > ENDED_RESIZE_KEPT_MS)
    .map(({ id }) => id);
}

function openResize(
  tx: Transaction,
  { pool, version, shapesPerUnit }: PoolEntry,
  target: ScaleTarget,
  from: number,
  plan: Plan,
): Resize {
  const serial = (tx.registry.latestResize(pool.name)?.serial ?? 0) + 1;
  const resize: Resize = {
    ...plan,
    id: `${pool.name}/${serial}`,
    serial,
    pool: pool.name,
    version,
    target,
    from,
    shapesPerUnit,
    createdAtMs: tx.nowMs,
    phase: "planned",
    phaseAtMs: tx.nowMs,
  };
  tx.registry.resizes.put(resize);
  return resize;
}

function whyNotNow(
  { registry, surroundings }: Picture,
  entry: PoolEntry,
  readRefused: boolean,
): Refused | undefined {
  const { name, target } = entry.pool;
  if (!target) return undefined;
  if (surroundings.staleness) return viewStale(surroundings.staleness.message);
  const problem = registry.poolStates.get(name)?.targetProblem;
  // A problem that another reading met may be an outage that has passed, so the caller should retry.
  if (problem !== undefined && readRefused) return refuse("TARGET_FAILED", problem);
  const isRead = problem === undefined && entry.units !== undefined;
  if (isRead && !registry.openResize(name)) return undefined;
  return refuse("RESIZE_IN_PROGRESS", `pool "${name}" is being resized or read: try again shortly`);
}

/** The least useful first. Titus chooses its own nodes when it is given a smaller size. */
function nodesToRemove(
  picture: Picture,
  name: string,
  target: ScaleTarget,
  from: number,
  to: number,
): NodeId[] | Refused {
  if (kindOf(target) === "titus") return whyTitusMayNotChoose(picture, name, target) ?? [];
  if (kindOf(target) === "other") return refuse("CANNOT_SHRINK", onlyGrows(target));
  const pool = picture.snapshot.pool(name);
  const joined = pool.nodes.length - pool.nodesIn("leaving").length;
  const wanted = Math.max(0, Math.min(from, joined) - to);
  const whyHeld = holds(picture);
  const idle = (["broken", "bootstrapping", "active"] as const)
    .flatMap((nodeClass) => pool.nodesIn(nodeClass))
    .filter((node) => isIdle(node) && whyHeld(node) === undefined);
  if (idle.length >= wanted) return idle.slice(0, wanted).map(({ name, uid }) => ({ name, uid }));
  const message =
    `${targetRef(target)} shrinks only by idle nodes that nothing holds, and has ${idle.length} ` +
    `of the ${wanted} that this takes: drain and uncordon some, or ask for a larger size`;
  return refuse("NOT_ENOUGH_IDLE_NODES", message);
}

function whyTitusMayNotChoose(
  { registry, snapshot }: Picture,
  pool: string,
  target: ScaleTarget,
): Refused | undefined {
  for (const node of snapshot.pool(pool).nodes) {
    const claim = registry.pinsOn(node)[0] ?? registry.grantedDrainOf(node.name);
    if (!claim) continue;
    const message =
      `${targetRef(target)} chooses its own nodes, and might remove ${node.name}, which is held ` +
      `for ${refOfClaim(claim)}: wait for that to end, or let auto-scaling shrink the pool`;
    return refuse("CANNOT_SHRINK", message);
  }
  return undefined;
}
