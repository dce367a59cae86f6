import {
  amountOf,
  scaleVector,
  subtractVectors,
  sumVectors,
  type Vector,
} from "@paddock/resources";
import { compareText, freeOn } from "../amounts.ts";
import { POD_SLOTS } from "../names.ts";
import { isNodeAgent } from "../pod-class.ts";
import type { PoolSnapshot } from "../pool-snapshot.ts";
import type { PodRecord } from "../records.ts";
import { vectorKey } from "./group.ts";
import { copiesWithin } from "./site.ts";
import type { Stranded, StrandedNode, UsualPod } from "./types.ts";

const USUAL_SHARE = 0.95;
const MOST_USUAL = 50;

/** What is free on the pool's active nodes, but out of its usual pods' reach. */
export function stranded(pool: PoolSnapshot): Stranded {
  const usual = usualPodsOf(pool);
  const requests = usual.map(({ request }) => request);
  const asked = new Set(requests.flatMap((request) => [...request.keys()]));
  // A device that nobody asks for is wasted. Disk that nobody asks for is used all the same.
  const matters = (name: string): boolean =>
    usual.length > 0 && name !== POD_SLOTS && (asked.has(name) || name.includes("/"));

  const known = new Map<string, Vector>();
  const all = pool.nodesIn("active").map((node): StrandedNode => {
    const free = freeOn(node);
    const key = vectorKey(free);
    const left = known.get(key) ?? strandedOf(free, requests, matters);
    known.set(key, left);
    return { node: node.name, free, stranded: left };
  });
  return {
    usual,
    free: sumVectors(all.map(({ free }) => free)),
    stranded: sumVectors(all.map((node) => node.stranded)),
    nodes: all.filter((node) => node.stranded.size > 0),
  };
}

function strandedOf(free: Vector, requests: Vector[], matters: (name: string) => boolean): Vector {
  const names = [...free.keys()].filter(matters);
  const left = names.map((name) => [name, leftOf(name, free, requests)] as const);
  return new Map(left.filter(([, milli]) => milli > 0n));
}

/** What is left of one resource, if the node is filled with the pods that use most of it. */
function leftOf(resource: string, free: Vector, requests: readonly Vector[]): bigint {
  let best: { request: Vector; copies: number; used: bigint } | undefined;
  const fitting: Vector[] = [];
  for (const request of requests) {
    const copies = request.has(resource) ? copiesWithin(request, free) : 0;
    if (copies === 0) continue;
    fitting.push(request);
    const used = amountOf(request, resource) * BigInt(copies);
    if (!best || used > best.used) best = { request, copies, used };
  }
  if (!best) return amountOf(free, resource);
  return leftOf(resource, subtractVectors(free, scaleVector(best.request, best.copies)), fitting);
}

function usualPodsOf(pool: PoolSnapshot): UsualPod[] {
  const byIdentity = new Map<Vector, number>();
  let total = 0;
  const count = (pod: PodRecord): void => {
    // A pod that asks only for a slot says nothing about what could be used.
    if (isNodeAgent(pod) || pod.request.size === 1) return;
    byIdentity.set(pod.request, (byIdentity.get(pod.request) ?? 0) + 1);
    total++;
  };
  for (const node of pool.nodes) node.pods.forEach(count);
  pool.queued.forEach(count);

  const byValue = new Map<string, UsualPod>();
  for (const [request, pods] of byIdentity) {
    const key = vectorKey(request);
    byValue.set(key, { request, pods: pods + (byValue.get(key)?.pods ?? 0) });
  }
  const usual: UsualPod[] = [];
  let covered = 0;
  for (const [, each] of [...byValue].sort(
    ([a, x], [b, y]) => y.pods - x.pods || compareText(a, b),
  )) {
    if (covered >= total * USUAL_SHARE || usual.length === MOST_USUAL) break;
    usual.push(each);
    covered += each.pods;
  }
  return usual;
}
