import type * as api from "@paddock/api/capacity";
import { formatVector } from "@paddock/resources";
import { invalidField } from "@paddock/runtime/errors";
import * as placement from "../placement/index.ts";
import { readTemplate } from "../read/template.ts";
import type { PodTemplate } from "../records.ts";
import { digestOf } from "./etags.ts";
import { pageOf } from "./pages.ts";
import { freshnessOf, type View } from "./view.ts";

const MOST_PODS_LISTED = 1000;
const LARGEST_COUNT = 2 ** 31 - 1;

export function fit(view: View, request: api.FitRequest): api.FitResponse {
  const { snapshot } = view;
  const { manifestJson, pool, namespace, excludePreemptibles } = request;
  const { kind, name, replicas = 0, template } = workloadIn(request);
  const found = placement.fit(snapshot, template, { pool: pool || undefined, excludePreemptibles });
  const filter = { manifest: digestOf(manifestJson), pool, namespace, excludePreemptibles };
  const { items, nextPageToken } = pageOf(request, filter, found.nodes, ({ node }) => node);
  return {
    fits: int32(found.fits),
    workload: `${kind}/${name}`,
    replicas: int32(replicas),
    requests: formatVector(template.request),
    limits: found.limits.map(limitMessage),
    unmodelled: [...found.unmodelled],
    nodes: items.map(({ node, fits, obstacle }) => ({
      node,
      pool: snapshot.poolOf(snapshot.node(node)).name,
      fits: int32(fits),
      obstacle: obstacleMessage(obstacle),
    })),
    nextPageToken,
    freshness: freshnessOf(view),
  };
}

export function simulateDrain(
  view: View,
  { nodes, excludePreemptibles }: api.SimulateDrainRequest,
): api.SimulateDrainResponse {
  if (nodes.length === 0) throw invalidField("nodes", "is required");
  const found = placement.whatIf(view.snapshot, nodes, { excludePreemptibles });
  const { moves, unplaced, unowned } = found;
  return {
    fits: found.fits,
    displacedCount: moves.length + unplaced.length,
    moves: moves
      .slice(0, MOST_PODS_LISTED)
      .map(({ pod, to }) => ({ pod: pod.key, fromNode: pod.nodeName, toNode: to })),
    unplacedCount: unplaced.length,
    unplaced: unplaced.slice(0, MOST_PODS_LISTED).map(({ pod, limits, message }) => ({
      pod: pod.key,
      fromNode: pod.nodeName,
      requests: formatVector(pod.request),
      limits: limits.map(limitMessage),
      message,
    })),
    shortfall: formatVector(found.shortfall),
    unmodelled: [...found.unmodelled],
    unownedPods: unowned.slice(0, MOST_PODS_LISTED).map(({ key }) => key),
    freshness: freshnessOf(view),
  };
}

export function getStranded(view: View, request: api.GetStrandedRequest): api.GetStrandedResponse {
  const { pool } = request;
  const found = placement.stranded(view.snapshot.pool(pool));
  const { items, nextPageToken } = pageOf(request, { pool }, found.nodes, ({ node }) => node);
  return {
    free: formatVector(found.free),
    stranded: formatVector(found.stranded),
    usualPods: found.usual.map((it) => ({ requests: formatVector(it.request), pods: it.pods })),
    nodes: items.map(({ node, free, stranded }) => ({
      node,
      free: formatVector(free),
      stranded: formatVector(stranded),
    })),
    nextPageToken,
    freshness: freshnessOf(view),
  };
}

export function obstacleMessage(obstacle: placement.Obstacle): api.Obstacle {
  const { reason, subject, short } = obstacle;
  const message = placement.describeObstacle(obstacle);
  return { reason, subject, message, short: formatVector(short) };
}

/** A count as the wire can carry it. */
export function int32(count: number): number {
  return Math.min(count, LARGEST_COUNT);
}

function limitMessage(limit: placement.Limit): api.Limit {
  const { reason, subject, nodes } = limit;
  return { reason, subject, message: placement.describeObstacle(limit), nodes };
}

function workloadIn({ manifestJson, namespace }: api.FitRequest): ReturnType<typeof readTemplate> {
  let manifest: { metadata?: { namespace?: unknown } } | null;
  try {
    manifest = JSON.parse(manifestJson) as typeof manifest;
  } catch {
    throw invalidField("manifest_json", "must be a pod or a workload, as JSON");
  }
  const workload = readTemplate(manifest);
  if (namespace === "" || manifest?.metadata?.namespace) return workload;
  const template: PodTemplate = { ...workload.template, namespace };
  return { ...workload, template };
}
