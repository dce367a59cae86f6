// Whether the service acts on a sizing, and why not.
import type { PoolSizing } from "@paddock/capacity-model";
import { type Blocker, type Cause, PADDOCK } from "@paddock/runtime/cause";
import type { PoolEntry } from "./catalog.ts";
import { liveClaims } from "./needs.ts";
import type { Picture } from "./picture.ts";
import { NO_SHRINK_AFTER_RESTORE } from "./refusals.ts";
import type { Resize } from "./rows.ts";
import { kindOf, onlyGrows, targetRef } from "./targets.ts";

export type Plan = Pick<Resize, "to" | "nodes" | "awaitedNodes" | "reason" | "message" | "cause">;

const LONGEST_MESSAGE = 1000;

/** Undefined if the pool has the size that it needs, or is about to be given it. */
export function blockerOf(picture: Picture, sizing: PoolSizing): Blocker | undefined {
  const { pool: name, current, recommended, needed, idleNodes } = sizing;
  const entry = picture.entries.get(name);
  const { staleness } = picture.surroundings;
  const ref = `pool/${name}`;
  if (!entry) return undefined;
  if (staleness) {
    const message = `nothing is scaled while the view of the cluster is stale: ${staleness.message}`;
    return { reason: "VIEW_STALE", message, ref };
  }
  const open = picture.registry.openResize(name);
  if (open) {
    const message = `it is being resized to ${open.to * open.shapesPerUnit}`;
    return { reason: "RESIZE_IN_PROGRESS", message, ref: targetRef(open.target) };
  }
  const unreadable = targetFailure(picture, entry);
  if (unreadable) return unreadable;
  if (recommended !== current) return whyNotScaled(picture, entry, recommended > current);
  if (needed > recommended) {
    const message = `it needs a size of ${needed}, which its rules do not allow: raise max_size`;
    return { reason: "MAX_SIZE", message, ref };
  }
  const cooling = idleNodes.find(({ reason }) => reason === "COOL_DOWN");
  if (!cooling) return undefined;
  const message = `node ${cooling.node} stays for now, since ${cooling.message}`;
  return { reason: "COOL_DOWN", message, ref: `node/${cooling.node}` };
}

/** Why the service would not change the pool's size in this direction, whatever the need. */
export function whyNotScaled(
  picture: Picture,
  entry: PoolEntry,
  grows: boolean,
): Blocker | undefined {
  const { name, target, rules, coolDownMs } = entry.pool;
  if (!target) {
    const message = `pool "${name}" has no target, so its size is only recommended`;
    return { reason: "NO_TARGET", message, ref: `pool/${name}` };
  }
  if (!rules?.autoScaling) {
    const message = `pool "${name}" has no rules that turn auto-scaling on`;
    return { reason: "AUTO_SCALING_OFF", message, ref: `pool/${name}` };
  }
  const ref = targetRef(target);
  if (!grows && kindOf(target) === "other") {
    return { reason: "CANNOT_SHRINK", message: onlyGrows(target), ref };
  }
  if (!grows && picture.registry.recovering) {
    const { reason, message } = NO_SHRINK_AFTER_RESTORE;
    return { reason, message, ref };
  }
  const last = picture.registry.latestResize(name);
  const { retryMs } = picture.surroundings;
  // A shrink that fails has disturbed a node, so it is not tried again as soon.
  const pauseMs = grows ? retryMs : Math.max(retryMs, coolDownMs);
  const repeats = last?.version === entry.version && last.to > last.from === grows;
  if (repeats && last.failure && picture.nowMs < last.phaseAtMs + pauseMs) {
    return { ...last.failure, ref };
  }
  return targetFailure(picture, entry);
}

/** The resize that the service would make of a pool by itself. */
export function planOf(picture: Picture, sizing: PoolSizing): Plan | undefined {
  const { pool: name, current, recommended, addNodes, removeNodes } = sizing;
  const { pool, units } = picture.entries.get(name) ?? {};
  if (!pool?.target || units === undefined || blockerOf(picture, sizing)) return undefined;
  const grows = recommended > current;
  if (!grows && (removeNodes.length === 0 || picture.registry.recovering)) return undefined;
  const countsShapes = kindOf(pool.target) === "titus";
  const to = countsShapes ? recommended : units + addNodes - removeNodes.length;
  if (to < 0 || (grows ? to <= units : to >= units)) return undefined;
  return {
    to,
    nodes: removeNodes.map((node) => ({ name: node, uid: picture.snapshot.node(node).uid })),
    awaitedNodes: addNodes,
    reason: "AUTO_SCALED",
    message: sizing.reasons
      .map(({ message }) => message)
      .join("; ")
      .slice(0, LONGEST_MESSAGE),
    cause: grows ? causeOfGrowth(picture, name) : PADDOCK,
  };
}

function targetFailure({ registry }: Picture, { pool, units }: PoolEntry): Blocker | undefined {
  if (!pool.target) return undefined;
  const ref = targetRef(pool.target);
  const problem = registry.poolStates.get(pool.name)?.targetProblem;
  if (problem !== undefined) return { reason: "TARGET_FAILED", message: problem, ref };
  if (units !== undefined) return undefined;
  return { reason: "TARGET_UNREAD", message: `${ref} has not been read yet`, ref };
}

/** In the trace of the pool's newest demand, which is the one that tipped it over. */
function causeOfGrowth(picture: Picture, pool: string): Cause {
  const [newest] = liveClaims(picture)
    .filter(({ demand, drain, granted }) => (granted ? demand : drain)?.pool === pool)
    .sort((a, b) => b.createdAtMs - a.createdAtMs);
  return { caller: PADDOCK.caller, trace: newest?.cause.trace ?? {} };
}
