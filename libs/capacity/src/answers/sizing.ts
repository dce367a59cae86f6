import type * as api from "@paddock/api/capacity";
import type { Blocker } from "@paddock/api/common";
import { formatVector } from "@paddock/resources";
import type { PoolSizing } from "../sizing/index.ts";
import { int32, obstacleMessage } from "./placement.ts";
import { freshnessOf, type View } from "./view.ts";

const MOST_LISTED = 100;

export function getSizing(view: View, request: api.GetSizingRequest): api.GetSizingResponse {
  const { name } = view.snapshot.pool(request.pool);
  const { pools, unclaimed } = view.sizing();
  const sizing = pools.find(({ pool }) => pool === name);
  return {
    sizing: sizing && sizingMessage(sizing, view.blockerOf(sizing)),
    unclaimed: unclaimed.slice(0, MOST_LISTED).map(({ pod, obstacles, message }) => {
      const obstacle = obstacles.get(name);
      return {
        kind: "PENDING_PODS",
        ref: pod.key,
        count: 1,
        requests: formatVector(pod.request),
        obstacle: obstacle && obstacleMessage(obstacle),
        message,
      };
    }),
    freshness: freshnessOf(view),
  };
}

export function sizingMessage(sizing: PoolSizing, blocker: Blocker | undefined): api.Sizing {
  const stays = ({ reason }: { reason: string }): number => Number(reason !== "SURPLUS");
  return {
    pool: sizing.pool,
    currentSize: int32(sizing.current),
    recommendedSize: int32(sizing.recommended),
    neededSize: int32(sizing.needed),
    addNodes: int32(sizing.addNodes),
    removeNodes: sizing.removeNodes.length,
    reasons: sizing.reasons.slice(0, MOST_LISTED),
    idleNodes: sizing.idleNodes
      .toSorted((a, b) => stays(a) - stays(b))
      .slice(0, MOST_LISTED)
      .map(({ node, reason, message }) => ({ node, reason, message })),
    unmet: sizing.unmet.slice(0, MOST_LISTED).map((need) => ({
      kind: need.kind,
      ref: need.ref,
      count: int32(need.count),
      requests: formatVector(need.request),
      obstacle: need.obstacle && obstacleMessage(need.obstacle),
      message: need.message,
    })),
    unmetCount: int32(sizing.unmet.reduce((sum, { count }) => sum + count, 0)),
    unmodelled: sizing.unmodelled.slice(0, MOST_LISTED),
    shapesPerNode: int32(sizing.shapesPerNode),
    usablePerNode: formatVector(sizing.usablePerNode),
    blocker,
  };
}
