import { sumVectors } from "@paddock/resources";
import { compareText } from "../amounts.ts";
import type { ClusterNode, PodRecord } from "../records.ts";
import type { Snapshot } from "../snapshot.ts";
import { Board } from "./board.ts";
import { batchOf, displacedFrom, drainedSite } from "./drain.ts";
import type { Group } from "./group.ts";
import { counted, describeObstacle, type Limit, limitsOf } from "./obstacle.ts";
import { pack } from "./pack.ts";
import { pendingPods } from "./pending.ts";
import { byName, Site } from "./site.ts";
import type { UnplacedPod, WhatIf, WhatIfOptions } from "./types.ts";
import { unmodelledOf } from "./unmodelled.ts";

const LIMITS_IN_A_MESSAGE = 3;

/** Whether the pods of these nodes would fit on the others, were the nodes cordoned and drained. */
export function whatIf(
  snapshot: Snapshot,
  nodeNames: Iterable<string>,
  options: WhatIfOptions = {},
): WhatIf {
  const { cluster } = snapshot;
  const { excludePreemptibles, excludeUnowned } = options;
  const asked = new Set(Array.from(nodeNames, (name) => snapshot.node(name)));
  const admitted = new Set(
    [...(options.admitted ?? [])]
      .flatMap((name) => cluster.nodes.get(name) ?? [])
      .filter((node) => !asked.has(node)),
  );

  const all: Site[] = [];
  const remaining: Site[] = [];
  for (const pool of snapshot.pools) {
    const leaving = new Set(pool.nodesIn("leaving"));
    for (const node of [...pool.nodes, ...pool.nodesIn("excluded")]) {
      const drained = asked.has(node) || admitted.has(node);
      const site = drained ? drainedSite(node, pool.name) : new Site(node, pool.name, node);
      if (excludePreemptibles) site.evictPreemptibles();
      if (!drained && node.ready && !leaving.has(node)) remaining.push(site);
      all.push(site);
    }
  }
  remaining.sort(byName);
  const board = new Board(cluster, all);
  board.holdNominated();

  const needsRoom = (pod: PodRecord): boolean =>
    !(excludePreemptibles && pod.preemptible) && !(excludeUnowned && !pod.owner);
  if (options.afterPending) pack(board, pendingPods(cluster).map(batchOf), remaining);
  const unplacedOf = (groups: Group<ReturnType<typeof batchOf>>[]): UnplacedPod[] =>
    groups.flatMap((group) => {
      if (group.left === 0) return [];
      const limits = limitsOn(remaining, group);
      const message = describeLimits(limits);
      return group.waiting.map(({ batch }) => ({ pod: batch.pod, limits, message }));
    });
  const earlier = displacedFrom(admitted).filter(needsRoom);
  const homeless = unplacedOf(pack(board, earlier.map(batchOf), remaining));
  const displaced = displacedFrom(asked);
  const moving = displaced.filter(needsRoom);
  const groups = pack(board, moving.map(batchOf), remaining);

  const moves = groups.flatMap((group) =>
    group.placements.map(({ batch, site }) => ({ pod: batch.pod, to: site.machine.name })),
  );
  const unplaced = [...crowdedOut(snapshot, admitted, homeless, options), ...unplacedOf(groups)];
  return {
    fits: unplaced.length === 0,
    moves: moves.sort(byPod),
    unplaced: unplaced.sort(byPod),
    shortfall: sumVectors(unplaced.map(({ pod }) => pod.request)),
    unowned: displaced.filter((pod) => !pod.owner),
    unmodelled: unmodelledOf(cluster, board, moving),
  };
}

/** Those of the admitted nodes' pods with no room that would have some, were no other node drained. */
function crowdedOut(
  snapshot: Snapshot,
  admitted: ReadonlySet<ClusterNode>,
  homeless: readonly UnplacedPod[],
  options: WhatIfOptions,
): UnplacedPod[] {
  if (homeless.length === 0) return [];
  const names = Array.from(admitted, ({ name }) => name);
  const { unplaced } = whatIf(snapshot, names, { ...options, admitted: [] });
  // Among pods that compete, another may lose with no harm done.
  if (homeless.length <= unplaced.length) return [];
  const anyway = new Set(unplaced.map(({ pod }) => pod));
  return homeless.filter(({ pod }) => !anyway.has(pod));
}

function limitsOn(sites: readonly Site[], group: Group): Limit[] {
  const allowed = sites.filter((site) => group.mayRunIn(site.pool));
  return limitsOf(allowed.flatMap((site) => group.placer.obstacle(site) ?? []));
}

function describeLimits(limits: readonly Limit[]): string {
  if (limits.length === 0) return "no other node remains for it";
  const parts = limits
    .slice(0, LIMITS_IN_A_MESSAGE)
    .map((limit) => `${describeObstacle(limit)} (${counted(limit.nodes, "node")})`);
  if (limits.length > parts.length) parts.push(`and ${limits.length - parts.length} more`);
  return parts.join("; ");
}

function byPod(a: { pod: PodRecord }, b: { pod: PodRecord }): number {
  return compareText(a.pod.key, b.pod.key);
}
