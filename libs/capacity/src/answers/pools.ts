import * as api from "@paddock/api/capacity";
import { durationFromMs } from "@paddock/api/common";
import { formatSelector, formatVector, parseVector } from "@paddock/resources";
import type { NodeClass } from "../node-class.ts";
import type { PoolSnapshot } from "../pool-snapshot.ts";
import type { Pool, Shape } from "../pool.ts";
import { shapesPerNode } from "../sizing/index.ts";
import { pageOf } from "./pages.ts";
import { freshnessOf, type View } from "./view.ts";

export function listPools(view: View, request: api.ListPoolsRequest): api.ListPoolsResponse {
  const { items, nextPageToken } = pageOf(request, "pools", view.snapshot.pools, (it) => it.name);
  return {
    pools: items.map((pool) => poolInView(view, pool, request.view)),
    nextPageToken,
    cursor: view.cursor,
    freshness: freshnessOf(view),
  };
}

export function getPool(view: View, request: api.GetPoolRequest): api.GetPoolResponse {
  const pool = poolInView(view, view.snapshot.pool(request.name), request.view);
  return { pool, freshness: freshnessOf(view) };
}

export function getAllocatable(
  view: View,
  request: api.GetAllocatableRequest,
): api.GetAllocatableResponse {
  const { pool, adjust, excludePreemptibles } = request;
  const minimum = parseVector(request.minimum, "minimum");
  const found = view.snapshot.pool(pool).allocatable({ minimum, adjust, excludePreemptibles });
  const filter = { pool, excludePreemptibles };
  const { items, nextPageToken } = pageOf(request, filter, found.byNode, ([node]) => node);
  return {
    adjusted: formatVector(found.adjusted),
    free: formatVector(found.remaining),
    nodes: items.map(([node, free]) => ({ node, free: formatVector(free) })),
    nextPageToken,
    freshness: freshnessOf(view),
  };
}

/** The whole definition, with no status. */
export function poolMessage(pool: Pool, origin: api.Origin): api.Pool {
  const { selector, headroom, requestedAtMs } = pool;
  return {
    name: pool.name,
    selector: selector ? formatSelector(selector) : "",
    shape: shapeMessage(pool.shape),
    machineTypes: [...pool.machineTypes],
    rules: pool.rules,
    headroom: headroom && { ...headroom, chunk: formatVector(headroom.chunk) },
    target: pool.target,
    bootstrapTimeout: durationFromMs(pool.bootstrapMs),
    coolDown: durationFromMs(pool.coolDownMs),
    includeKubeletBackend: pool.includeKubeletBackend,
    origin,
    size: pool.size,
    resizeTime: requestedAtMs === undefined ? undefined : new Date(requestedAtMs),
    etag: pool.version,
    status: undefined,
    growthLimit: 0,
  };
}

function poolInView(view: View, pool: PoolSnapshot, level: api.PoolView): api.Pool {
  const whole = poolMessage(pool.pool, pool.defined ? view.originOf(pool.pool) : "ORIGIN_NODES");
  const basic = level === "POOL_VIEW_BASIC";
  const { name, origin, size, etag, rules, target, shape } = whole;
  const scaled = target && rules?.autoScaling;
  const growthLimit = scaled ? Math.floor((rules.maxSize ?? 0) / shapesPerNode(pool)) : 0;
  const common = { name, origin, size, etag, rules, growthLimit, status: statusOf(pool, basic) };
  if (basic) return api.Pool.fromPartial(common);
  if (level === "POOL_VIEW_STANDARD") return api.Pool.fromPartial({ ...common, shape });
  return { ...whole, ...common };
}

function statusOf(pool: PoolSnapshot, countsOnly: boolean): api.PoolStatus {
  const totals = (nodeClass?: NodeClass): api.NodeTotals => {
    const { length: nodes } = nodeClass ? pool.nodesIn(nodeClass) : pool.nodes;
    if (countsOnly) return api.NodeTotals.fromPartial({ nodes });
    const { allocatable, used, free } = pool.totals(nodeClass);
    return {
      nodes,
      allocatable: formatVector(allocatable),
      requested: formatVector(used),
      free: formatVector(free),
    };
  };
  const { capacity, shapes } = pool.notProvisioned;
  return {
    active: totals("active"),
    bootstrapping: totals("bootstrapping"),
    cordoned: totals("cordoned"),
    broken: totals("broken"),
    leaving: totals("leaving"),
    total: totals(),
    excludedNodes: pool.nodesIn("excluded").length,
    notProvisionedShapes: shapes,
    notProvisioned: countsOnly ? {} : formatVector(capacity),
    scheduledPods: pool.nodes.reduce((sum, { pods }) => sum + pods.size, 0),
    queuedPods: pool.queued.length,
    shape: countsOnly ? undefined : shapeMessage(pool.shape),
  };
}

function shapeMessage({ resources, labels, taints }: Shape): api.Shape {
  return { resources: formatVector(resources), labels, taints: [...taints] };
}
