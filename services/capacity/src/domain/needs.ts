// What the store adds to a sizing: claims, the sizes of targets, and reasons to keep a node.
import type { ClusterNode, Demand, PoolSnapshot, SizingOptions } from "@paddock/capacity-model";
import { isIdle } from "@paddock/capacity-model/internal";
import { parseVector } from "@paddock/resources";
import type { Picture } from "./picture.ts";
import { foreignHolder, LEASE_TAINT } from "./pins.ts";
import { refOfClaim } from "./registry.ts";
import { type Claim, hasLapsed, isOpen } from "./rows.ts";
import { kindOf } from "./targets.ts";

const MACHINE_ANNOTATION = "cluster.x-k8s.io/machine";

export function sizingOptions(picture: Picture): SizingOptions {
  const { registry, snapshot, surroundings } = picture;
  const claims = liveClaims(picture);
  const whyHeld = holds(picture);
  return {
    demand: claims.flatMap(demandOf).filter(({ pool }) => snapshot.findPool(pool)),
    drains: [
      ...spokenFor(picture).map((node) => ({ node, admitted: true })),
      ...claims.flatMap(({ drain, granted }) =>
        drain && !granted ? { node: drain.node, admitted: false } : [],
      ),
    ],
    pinned: new Set(
      claims.flatMap(({ pin }) =>
        pin && snapshot.cluster.nodes.get(pin.node)?.uid === pin.nodeUid ? pin.node : [],
      ),
    ),
    replicas: replicasOf(picture),
    idleSinceMs: ({ name }) =>
      Math.max(
        surroundings.busyAtMs(name),
        registry.nodeStates.get(name)?.sinceMs ?? picture.nowMs,
      ),
    mustStay: (node) => whyHeld(node) ?? whyLast(snapshot.poolOf(node), node),
  };
}

export function liveClaims({ registry, nowMs }: Picture): Claim[] {
  return [...registry.claims.values()].filter((claim) => !hasLapsed(claim, nowMs));
}

/** The nodes that will take no pods, though their cordons and taints may not be on yet. */
export function spokenFor({ registry, snapshot: { cluster } }: Picture): string[] {
  const awaitsTaint = (node: ClusterNode | undefined): boolean =>
    node !== undefined &&
    isIdle(node) &&
    registry.exclusivePinOn(node) !== undefined &&
    !node.taints.some(({ key }) => key === LEASE_TAINT);
  const claimed = [...registry.claimedNodes()].filter(
    (name) => registry.grantedDrainOf(name) !== undefined || awaitsTaint(cluster.nodes.get(name)),
  );
  const surplus = [...registry.resizes.values()].filter(isOpen).flatMap(({ nodes }) => nodes);
  return [...claimed, ...surplus.map(({ name }) => name)];
}

/** Says why an idle node may not be removed, even on request. */
export function holds(picture: Picture): (node: ClusterNode) => string | undefined {
  const { registry, snapshot } = picture;
  const unread = new Set(snapshot.cluster.malformed.map(({ nodeName }) => nodeName));
  const drains = new Map(
    liveClaims(picture).flatMap(({ drain }) => {
      if (!drain) return [];
      const node = snapshot.cluster.nodes.get(drain.node);
      return [[node ? snapshot.poolOf(node).name : drain.pool, drain.node] as const];
    }),
  );
  return (node) => {
    const { name, target } = snapshot.poolOf(node).pool;
    const [pin] = registry.pinsOn(node);
    if (pin) return `it is pinned for ${refOfClaim(pin)}`;
    if (foreignHolder(registry, node)) return "another installation has leased it";
    if (drains.has(name)) return `node ${drains.get(name)} of its pool is being drained`;
    if (unread.has(node.name)) return "it has a pod that cannot be read";
    const named =
      !target || kindOf(target) !== "clusterApi" || node.annotations[MACHINE_ANNOTATION];
    return named ? undefined : `it lacks the annotation ${MACHINE_ANNOTATION}`;
  };
}

/** A pool that learns its shape from its nodes could never grow again from none. */
function whyLast(pool: PoolSnapshot, node: ClusterNode): string | undefined {
  const { target, shape } = pool.pool;
  if (!target || shape.resources.size > 0 || pool.machineTypes.length > 0) return undefined;
  const active = pool.nodesIn("active");
  if (active[0] !== node || !active.every(isIdle)) return undefined;
  return "the pool declares no shape, so it needs a node to learn one from";
}

function demandOf(claim: Claim): Demand[] {
  if (!claim.demand) return [];
  const { pool, count, resources } = claim.demand;
  const each = resources ? { resources: parseVector(resources, "resources") } : "node";
  return [{ pool, count, each, ref: refOfClaim(claim) }];
}

function replicasOf({ entries, registry }: Picture): Map<string, number> {
  const replicas = new Map<string, number>();
  for (const [name, { pool, units }] of entries) {
    if (!pool.target || kindOf(pool.target) === "titus" || units === undefined) continue;
    // Marked nodes count as gone, so the size that goes with them is the lowered one.
    const open = registry.openResize(name);
    replicas.set(name, open && open.phase !== "planned" ? open.to : units);
  }
  return replicas;
}
