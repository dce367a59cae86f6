import { compareText } from "../amounts.ts";
import { displacedFrom } from "../placement/drain.ts";
import { counted } from "../placement/obstacle.ts";
import { pendingPods, whyIgnored } from "../placement/pending.ts";
import { unmodelledOf } from "../placement/unmodelled.ts";
import type { Snapshot } from "../snapshot.ts";
import type { Account } from "./account.ts";
import { keepMinIdle, takeWholeNodes } from "./idle.ts";
import { demandNeeds, headroomNeeds, needOf, reservationNeeds } from "./needs.ts";
import { Planner } from "./planner.ts";
import { reasonsOf } from "./reasons.ts";
import { judgeIdleNodes } from "./shrink.ts";
import type { Supply, SupplyOptions } from "./supply.ts";
import type {
  Drain,
  DrainOutlook,
  PoolSizing,
  Sizing,
  SizingOptions,
  SizingReason,
} from "./types.ts";

/**
 * How large each pool should be, and why. Pools are sized together, since a pod that several could
 * hold must grow only one.
 */
export function sizePools(snapshot: Snapshot, options: SizingOptions = {}): Sizing {
  const draining = new Set(options.drains?.map(({ node }) => node));
  const within = { ...options, draining, ignoreMaxSize: false };
  const { planner, drains } = plan(snapshot, within);
  const accounts = [...planner.accounts.values()];
  const unlimited = accounts.some((account) => account.capped)
    ? plan(snapshot, { ...within, ignoreMaxSize: true }).planner
    : planner;

  const pools = accounts.map((account) => {
    const unbound = account.capped ? unlimited.accounts.get(account.supply.pool) : undefined;
    return conclude(planner, account, unbound?.supply, within);
  });
  return {
    pools: pools.sort((a, b) => compareText(a.pool, b.pool)),
    unclaimed: planner.unclaimed.sort((a, b) => compareText(a.pod.key, b.pod.key)),
    drains,
  };
}

/** Each kind of need takes its room in turn, the most pressing first. */
function plan(snapshot: Snapshot, options: SupplyOptions) {
  const planner = new Planner(snapshot, options);
  const accounts = [...planner.accounts.values()];
  for (const pod of snapshot.cluster.queued) {
    const why = whyIgnored(pod);
    const ignored = why && planner.homeOf(needOf(pod))?.ignored;
    if (ignored) ignored.set(why, (ignored.get(why) ?? 0) + 1);
  }

  let pending = pendingPods(snapshot.cluster).map(needOf);
  // Drains must find the room that a what-if would leave them.
  if (options.draining.size > 0) pending = planner.placeOnActive("PENDING_PODS", pending);
  const drains = [true, false].flatMap((admitted) => {
    const alike = (options.drains ?? []).filter((drain) => drain.admitted === admitted);
    return placeDrains(snapshot, planner, alike);
  });
  planner.place("PENDING_PODS", pending);

  const demand = (options.demand ?? []).filter(
    ({ expiresAtMs = Infinity }) => snapshot.nowMs < expiresAtMs,
  );
  planner.place(
    "DEMAND",
    accounts.flatMap(({ supply }) => demandNeeds(supply, demand)),
  );
  for (const account of accounts) takeWholeNodes(account, demand);

  // What is only being kept in hand may be lent to pods that can be evicted.
  for (const { supply } of accounts) for (const site of supply.active) site.evictPreemptibles();
  planner.place(
    "RESERVATION",
    accounts.flatMap(({ supply, arriving }) => reservationNeeds(supply, arriving)),
  );
  planner.place(
    "HEADROOM",
    accounts.flatMap(({ supply, arriving }) => headroomNeeds(supply, arriving)),
  );
  accounts.forEach(keepMinIdle);
  return { planner, drains };
}

function placeDrains(snapshot: Snapshot, planner: Planner, drains: Drain[]): DrainOutlook[] {
  const nodes = new Set(drains.flatMap(({ node }) => snapshot.cluster.nodes.get(node) ?? []));
  const needs = displacedFrom(nodes)
    .filter((pod) => pod.owner)
    .map(needOf);
  // A pool must grow for just the pods that a what-if leaves over, or a drain could wait for ever.
  const left = planner.placeOnActive("DRAIN", needs);
  const { placed, unmet } = planner.place("DRAIN", left);
  return Array.from(nodes, ({ name }) => {
    const own = left.filter(({ record }) => record?.nodeName === name);
    return {
      node: name,
      awaits: [...new Set(own.flatMap((need) => placed.get(need)?.pool ?? []))].sort(),
      unplaced: own.flatMap((need) => {
        const message = unmet.get(need);
        return need.record && message ? { pod: need.record, message } : [];
      }),
    };
  });
}

function conclude(
  planner: Planner,
  account: Account,
  unlimited: Supply | undefined,
  options: SupplyOptions,
): PoolSizing {
  const { supply } = account;
  const { current, rules } = supply;
  const reasons = reasonsOf(account);
  const addNodes = roundUp(supply, reasons);
  const idleNodes = judgeIdleNodes(supply, addNodes > 0, options);
  const surplus = idleNodes.filter(({ reason }) => reason === "SURPLUS");
  const removed = surplus.reduce((sum, { shapes }) => sum + shapes, 0);
  const recommended = Math.max(supply.sizeWith(addNodes) - removed, rules.minSize);
  const needed = Math.max(recommended, unlimited?.sizeWith(unlimited.added) ?? 0);

  if ((account.capped && rules.maxSize < Infinity) || recommended > rules.maxSize) {
    const message = `the pool needs a size of ${needed}, and its rules allow ${rules.maxSize}`;
    reasons.push({ reason: "MAX_SIZE", message });
  }
  if (idleNodes.length > 0) {
    const stay = idleNodes.find(({ reason }) => reason !== "SURPLUS");
    const example = stay ? `; ${stay.node} stays, since ${stay.message}` : "";
    const message = `${surplus.length} of ${counted(idleNodes.length, "idle node")} can go${example}`;
    reasons.push({ reason: "IDLE_NODES", message });
  }
  if (reasons.length === 0) {
    reasons.push({ reason: "STEADY", message: "nothing waits for room, and no node is idle" });
  }
  return {
    pool: supply.pool,
    current,
    recommended,
    needed,
    shapesPerNode: supply.blueprint.shapesPerNode,
    usablePerNode: supply.usable,
    addNodes,
    removeNodes: surplus.map(({ node }) => node),
    idleNodes,
    unmet: account.unmet,
    reasons,
    unmodelled: unmodelledOf(supply.snapshot.snapshot.cluster, planner.board, account.pods),
  };
}

/** The nodes to add, once the least step and the least size have had their say. */
function roundUp(supply: Supply, reasons: SizingReason[]): number {
  const { minScaleUpStep, minSize } = supply.rules;
  const { shapesPerNode } = supply.blueprint;
  let nodes = supply.added;
  const step = supply.affordable(Math.ceil(minScaleUpStep / shapesPerNode));
  if (nodes > 0 && nodes < step) {
    nodes = step;
    const message = `the pool grows by at least ${counted(minScaleUpStep, "shape")} at a time`;
    reasons.push({ reason: "SCALE_UP_STEP", message });
  }
  if (supply.sizeWith(nodes) < minSize) {
    const base = supply.sizeWith(1) - shapesPerNode;
    nodes = supply.affordable(Math.max(0, Math.ceil((minSize - base) / shapesPerNode)));
    reasons.push({ reason: "MIN_SIZE", message: `the pool's least size is ${minSize}` });
  }
  return nodes;
}
