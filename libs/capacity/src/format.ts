import { formatSelector, formatVector, type Vector } from "@paddock/resources";
import { compareText } from "./amounts.ts";
import { classifyPod } from "./pod-class.ts";
import type { PoolSnapshot } from "./pool-snapshot.ts";
import type { Pool } from "./pool.ts";

// One line of JSON each, with Titus' field names. A level other than 1 or 2 acts as 0.

export function formatPool(pool: Pool, level = 0): string {
  if (level === 2) {
    const selector = pool.selector && formatSelector(pool.selector);
    return toLine({ ...pool, selector });
  }
  return toLine({
    Name: pool.name,
    ResourceCount: pool.size ?? 0,
    AutoScalingEnabled: pool.rules?.autoScaling ?? false,
    ...(level === 1 && { ResourceShape: pool.shape.resources }),
  });
}

export function formatSnapshot(pool: PoolSnapshot, level = 0): string {
  const { notProvisioned } = pool;
  return toLine({
    Name: pool.name,
    ActiveNodeCount: pool.nodesIn("active").length,
    BootstrappingNodeCount: pool.nodesIn("bootstrapping").length,
    CordonedNodeCount: pool.nodesIn("cordoned").length,
    BrokenNodeCount: pool.nodesIn("broken").length,
    NotProvisionedShapeCount: notProvisioned.shapes,
    OnWayOutNodeCount: pool.nodesIn("leaving").length,
    ExcludedNodeCount: pool.nodesIn("excluded").length,
    ...(isDetailed(level) && {
      ActiveResources: pool.totals("active").allocatable,
      NotProvisionedResources: notProvisioned.capacity,
      OnWayOutResources: pool.totals("leaving").allocatable,
    }),
  });
}

export interface DumpOptions {
  readonly level?: number;
  /** Adds a line for each node. */
  readonly nodes?: boolean;
  /** Adds a line for each scheduled or queued pod. */
  readonly pods?: boolean;
}

/** Lines for a log: the snapshot, the pool, and then what is asked for. */
export function* dumpSnapshot(pool: PoolSnapshot, options: DumpOptions = {}): Generator<string> {
  const { level = 0, nodes = false, pods = false } = options;
  const { snapshot } = pool;
  const resources = (Resources: Vector) => isDetailed(level) && { Resources };
  yield formatSnapshot(pool, level);
  yield formatPool(pool.pool, level);
  for (const node of nodes ? pool.nodes : []) {
    const Class = snapshot.classOf(node);
    const state = { Up: Class === "active", OnWayOut: Class === "leaving", Class };
    yield toLine({ Name: node.name, ...state, ...resources(node.allocatable) });
  }
  const listed = pods ? [...pool.podsIn("scheduled"), ...pool.queued] : [];
  for (const pod of listed.sort((a, b) => compareText(a.key, b.key))) {
    const Class = classifyPod(pod, snapshot.nowMs, snapshot.podYoungMs);
    yield toLine({
      Name: pod.key,
      State: pod.phase,
      Node: pod.nodeName,
      Class,
      ...resources(pod.request),
    });
  }
}

function isDetailed(level: number): boolean {
  return level === 1 || level === 2;
}

function toLine(fields: object): string {
  return JSON.stringify(fields, (_, value: unknown) =>
    value instanceof Map ? formatVector(value as Vector) : value,
  );
}
