import { compareText } from "../amounts.ts";
import { counted } from "../placement/obstacle.ts";
import { isIdle, type Site } from "../placement/site.ts";
import type { ClusterNode } from "../records.ts";
import type { Supply, SupplyOptions } from "./supply.ts";
import type { IdleNode } from "./types.ts";

type Verdict = Pick<IdleNode, "reason" | "message">;

interface Candidate {
  readonly node: ClusterNode;
  readonly site: Site | undefined;
  readonly sinceMs: number;
}

/** Judges each idle node, longest idle first. Call it once every need has its place. */
export function judgeIdleNodes(
  supply: Supply,
  growing: boolean,
  options: SupplyOptions,
): IdleNode[] {
  const { snapshot: pool, rules } = supply;
  const sites = new Map(supply.active.map((site) => [site.node, site]));
  const candidates = [...pool.nodesIn("active"), ...pool.byLifecycle().unavailable]
    .filter(isIdle)
    .map((node) => ({
      node,
      site: sites.get(node),
      sinceMs: options.idleSinceMs?.(node) ?? -Infinity,
    }))
    .sort((a, b) => a.sinceMs - b.sinceMs || compareText(b.node.name, a.node.name));
  if (candidates.length === 0) return [];

  const unread = new Set(pool.snapshot.cluster.malformed.map(({ nodeName }) => nodeName));
  // Nodes that are on their way are no reason to give up one that works.
  let idle = supply.active.reduce((sum, site) => sum + supply.idleShapesOn(site), 0);
  let size = supply.current;
  const knowsShape = pool.pool.shape.resources.size + pool.machineTypes.length > 0;
  const byRules = (shapes: number, sinceMs: number): Verdict => {
    if (size - shapes < rules.minSize) {
      return { reason: "MIN_SIZE", message: `the pool's least size is ${rules.minSize}` };
    }
    if (idle - shapes < rules.minIdle) {
      return {
        reason: "NEEDED",
        message: `the pool keeps ${counted(rules.minIdle, "shape")} idle`,
      };
    }
    if (size <= shapes && pool.pool.target && !knowsShape) {
      return { reason: "NEEDED", message: "the pool declares no shape, and could not grow back" };
    }
    if (idle <= rules.maxIdle && size <= rules.maxSize) {
      return { reason: "MAX_IDLE", message: `${counted(rules.maxIdle, "shape")} may stay idle` };
    }
    idle -= shapes;
    size -= shapes;
    // Last, so that only a node which would then go is said to be cooling down.
    return whyTooSoon(supply, sinceMs) ?? { reason: "SURPLUS", message: "nothing needs it" };
  };

  return candidates.map((candidate) => {
    const { node, site } = candidate;
    const shapes = supply.shapesOf(node);
    const held = unread.has(node.name)
      ? "a pod on it could not be read"
      : whyHeld(supply, candidate, options);
    const verdict: Verdict =
      (held === undefined ? undefined : { reason: "HELD", message: held }) ??
      whyNeeded(supply, site, growing) ??
      byRules(shapes, candidate.sinceMs);
    return { node: node.name, shapes, reason: verdict.reason, message: verdict.message };
  });
}

function whyHeld(
  supply: Supply,
  { node, site }: Candidate,
  options: SupplyOptions,
): string | undefined {
  if (options.pinned?.has(node.name)) return "it is pinned";
  if (options.draining.has(node.name)) return "it is being drained";
  if (!site) return `it is out of service: ${supply.snapshot.snapshot.stateOf(node).reason}`;
  if (!supply.taken.has(site) && !supply.isSpare(site))
    return "it has a taint that the pool does not";
  // Lowering the size again would leave the choice of a further node to the cloud.
  if (supply.present - supply.current >= supply.blueprint.shapesPerNode) {
    return "the pool already has more nodes than its size asks for";
  }
  return options.mustStay?.(node);
}

function whyNeeded(supply: Supply, site: Site | undefined, growing: boolean): Verdict | undefined {
  if (site && (!site.empty || supply.taken.has(site))) {
    return { reason: "NEEDED", message: "pods, demand, reservations or headroom need its room" };
  }
  return growing ? { reason: "NEEDED", message: "the pool is growing" } : undefined;
}

function whyTooSoon(
  { snapshot: { pool, snapshot } }: Supply,
  sinceMs: number,
): Verdict | undefined {
  const { requestedAtMs = -Infinity, coolDownMs } = pool;
  const waitMs = Math.max(sinceMs, requestedAtMs) + coolDownMs - snapshot.nowMs;
  if (waitMs <= 0) return undefined;
  const what = sinceMs >= requestedAtMs ? "it became idle" : "the pool was resized";
  return {
    reason: "COOL_DOWN",
    message: `${what} too recently: ${Math.ceil(waitMs / 1000)}s to go`,
  };
}
