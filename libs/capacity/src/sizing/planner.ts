import { amountOf } from "@paddock/resources";
import { compareText } from "../amounts.ts";
import { Board } from "../placement/board.ts";
import type { Group } from "../placement/group.ts";
import { describeObstacle, describeVector, type Obstacle } from "../placement/obstacle.ts";
import { growersOf, pack } from "../placement/pack.ts";
import { barrier, rulesOf } from "../placement/rules.ts";
import { byName, type Site } from "../placement/site.ts";
import type { PodRecord } from "../records.ts";
import type { Snapshot } from "../snapshot.ts";
import { Account } from "./account.ts";
import type { Need } from "./needs.ts";
import { Supply, type SupplyOptions } from "./supply.ts";
import type { NeedKind, UnclaimedPod } from "./types.ts";

const POOLS_IN_A_MESSAGE = 3;

/** Where needs went, and why the rest have no place. */
export interface Outcome {
  readonly placed: Map<Need, Site>;
  readonly unmet: Map<Need, string>;
}

/** Finds room for one kind of need after another, on one board, and books each to a pool. */
export class Planner {
  readonly board: Board;
  /** By pool, in the order in which pools grow. */
  readonly accounts: ReadonlyMap<string, Account>;
  readonly unclaimed: UnclaimedPod[] = [];
  readonly #supplies: Supply[];

  constructor(snapshot: Snapshot, options: SupplyOptions) {
    const supplies = snapshot.pools.map((pool) => new Supply(pool, options)).sort(inOrderOfGrowth);
    this.#supplies = supplies;
    this.accounts = new Map(supplies.map((supply) => [supply.pool, new Account(supply)]));
    this.board = new Board(
      snapshot.cluster,
      supplies.flatMap((supply) => supply.all),
    );
    this.board.holdNominated();
    for (const supply of supplies) supply.joins(this.board);
  }

  /** Packs on the active nodes alone, just as a what-if would, and returns what is left. */
  placeOnActive(kind: NeedKind, needs: readonly Need[]): Need[] {
    if (needs.length === 0) return [];
    const sites = this.#supplies.flatMap((supply) => supply.active).sort(byName);
    const groups = pack(this.board, needs, sites);
    for (const group of groups) this.#bookPlaced(kind, group);
    return groups.flatMap((group) => group.waiting.map(({ batch }) => batch));
  }

  place(kind: NeedKind, needs: readonly Need[]): Outcome {
    const outcome: Outcome = { placed: new Map(), unmet: new Map() };
    if (!needs.some((need) => need.count > 0)) return outcome;
    const supplies = this.#supplies;
    const untaken = (state: "active" | "booting" | "opened"): Site[] =>
      supplies.flatMap((supply) => supply[state].filter((site) => !supply.taken.has(site)));
    const coming = [...untaken("booting"), ...untaken("opened")];
    const before = supplies.map((supply) => supply.added);
    const groups = pack(this.board, needs, untaken("active"), { coming, sources: supplies });

    for (const [at, account] of [...this.accounts.values()].entries()) {
      const added = account.supply.added - (before[at] ?? 0);
      if (added > 0) account.entry(kind).addedNodes += added;
    }
    for (const group of groups) {
      this.#bookPlaced(kind, group);
      for (const { batch, site } of group.placements) outcome.placed.set(batch, site);
      if (group.left === 0) continue;
      const message = this.#bookUnmet(kind, group);
      for (const { batch } of group.waiting) outcome.unmet.set(batch, message);
    }
    return outcome;
  }

  /** The pool that a pod would grow, going by labels and taints alone. */
  homeOf(pod: Pick<Need, "pod" | "pools">): Account | undefined {
    const [primary] = pod.pools;
    if (primary !== undefined) return this.accounts.get(primary);
    const rules = rulesOf(pod.pod);
    return [...this.accounts.values()].find(({ supply }) =>
      supply.drafts().some((draft) => !barrier(rules, draft.machine)),
    );
  }

  #bookPlaced(kind: NeedKind, group: Group<Need>): void {
    for (const { batch, site, count } of group.placements) {
      const account = this.accounts.get(site.pool);
      if (!account) continue;
      account.entry(kind).wanted += count;
      account.pods.push(batch.pod);
      if (batch.record && kind === "PENDING_PODS") account.arriving.push(batch.record);
    }
  }

  #bookUnmet(kind: NeedKind, group: Group<Need>): string {
    const growers = growersOf(group, this.#supplies);
    const capped = growers.find((supply) => !obstacleOn(supply, group));
    const grower = capped ?? growers[0];
    const [first] = group.waiting;
    const account = grower ? this.accounts.get(grower.pool) : first && this.homeOf(first.batch);
    if (!account) return this.#bookUnclaimed(kind, group);

    const obstacle = obstacleOn(account.supply, group);
    const message = obstacle ? describeMisfit(account.supply, obstacle) : atMaxSize(account.supply);
    for (const { batch, count } of group.waiting) {
      const { ref, pod } = batch;
      account.entry(kind).wanted += count;
      account.pods.push(pod);
      account.unmet.push({ kind, ref, count, request: pod.request, obstacle, message });
    }
    return message;
  }

  #bookUnclaimed(kind: NeedKind, group: Group<Need>): string {
    const obstacles = new Map<string, Obstacle>();
    for (const supply of this.#supplies) {
      const obstacle = group.pools.length === 0 && obstacleOn(supply, group);
      if (obstacle) obstacles.set(supply.pool, obstacle);
    }
    const named = [...obstacles]
      .slice(0, POOLS_IN_A_MESSAGE)
      .map(([pool, obstacle]) => `; ${pool}: ${describeObstacle(obstacle)}`);
    const message =
      group.pools.length > 0
        ? `there is no pool ${JSON.stringify(group.pools[0])}`
        : `no pool's new node would suit it${named.join("")}`;
    const pods = group.waiting.flatMap(({ batch }): PodRecord | [] => batch.record ?? []);
    if (kind === "PENDING_PODS")
      for (const pod of pods) this.unclaimed.push({ pod, obstacles, message });
    return message;
  }
}

/** Undefined if the pool's next node could take the pod. */
function obstacleOn(supply: Supply, { placer }: Group): Obstacle | undefined {
  const obstacles = supply.drafts().map((draft) => placer.obstacle(draft));
  if (obstacles.includes(undefined)) return undefined;
  // A zone that the pod rules out says least about why it has no place.
  return obstacles.find((each) => !each?.reason.startsWith("NODE_")) ?? obstacles[0];
}

function describeMisfit(supply: Supply, obstacle: Obstacle): string {
  const start = `never fits a new node of ${supply.pool}`;
  if (obstacle.reason !== "RESOURCES") return `${start}: ${describeObstacle(obstacle)}`;
  if (!supply.hasShape) return `cannot grow ${supply.pool}, whose shape is unknown`;
  const names = [...obstacle.short.keys()];
  const absent = names.filter((name) => amountOf(supply.blueprint.allocatable, name) === 0n);
  if (absent.length > 0) return `${start}, which has no ${absent.join(" or ")}`;
  const usable = new Map(names.map((name) => [name, amountOf(supply.usable, name)]));
  return `${start}, which has ${describeVector(usable)} usable: ${describeObstacle(obstacle)}`;
}

export function atMaxSize({ pool }: Supply): string {
  return `${pool} may grow no further`;
}

/** A pod that any pool could hold grows one that scales by itself, and wastes no device. */
function inOrderOfGrowth(a: Supply, b: Supply): number {
  const devices = ({ blueprint }: Supply): number =>
    [...blueprint.allocatable.keys()].filter((name) => name.includes("/")).length;
  return (
    Number(b.preferred) - Number(a.preferred) ||
    devices(a) - devices(b) ||
    Number(b.snapshot.defined) - Number(a.snapshot.defined) ||
    compareText(a.pool, b.pool)
  );
}
