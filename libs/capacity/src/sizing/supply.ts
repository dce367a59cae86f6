import {
  EMPTY_VECTOR,
  subtractToZero,
  tolerationsOf,
  untoleratedTaint,
  type Vector,
} from "@paddock/resources";
import type { Board } from "../placement/board.ts";
import { drainedSite } from "../placement/drain.ts";
import type { Source } from "../placement/pack.ts";
import { Site } from "../placement/site.ts";
import type { PoolSnapshot } from "../pool-snapshot.ts";
import type { ScalingRules } from "../pool.ts";
import type { ClusterNode, PodConstraints } from "../records.ts";
import { Blueprint, type Zone } from "./blueprint.ts";
import type { SizingOptions } from "./types.ts";

/** Bounds the work that one absurd demand can cause. */
const MOST_NEW_NODES = 10_000;

const NO_RULES: ScalingRules = {
  minIdle: 0,
  maxIdle: 0,
  minSize: 0,
  maxSize: Infinity,
  minScaleUpStep: 1,
  autoScaling: false,
};

export interface SupplyOptions extends SizingOptions {
  readonly draining: ReadonlySet<string>;
  readonly ignoreMaxSize: boolean;
}

/** The nodes that a pool has, awaits and could add, as sizing uses them up. Sizes are in shapes. */
export class Supply implements Source {
  readonly snapshot: PoolSnapshot;
  readonly pool: string;
  readonly rules: ScalingRules;
  readonly blueprint: Blueprint;
  readonly preferred: boolean;
  /** Those of a stand-in for the pool's own pods, which may use any ordinary node of it. */
  readonly constraints: PodConstraints;
  /** A site for every node, usable or not. */
  readonly all: Site[] = [];
  readonly active: Site[] = [];
  readonly booting: Site[] = [];
  readonly opened: Site[] = [];
  /** The idle nodes that demand for whole nodes has taken. */
  readonly taken = new Set<Site>();
  readonly current: number;
  /** What its nodes come to, but for those that are leaving, which `current` no longer counts. */
  readonly present: number;
  /** Nodes that were asked for and have not appeared. */
  readonly ordered: number;
  /** The size to which new nodes are added. */
  readonly #base: number;
  readonly #mostAdded: number;
  readonly #options: SupplyOptions;
  readonly #zones: Zone[];
  #drafts: Map<Site, Zone> | undefined;
  #board: Board | undefined;

  constructor(snapshot: PoolSnapshot, options: SupplyOptions) {
    const { name, pool, shape } = snapshot;
    this.snapshot = snapshot;
    this.pool = name;
    this.rules = pool.rules ?? NO_RULES;
    this.blueprint = new Blueprint(snapshot);
    this.preferred = this.rules.autoScaling && pool.target !== undefined;
    this.constraints = { tolerations: shape.taints.map((taint) => ({ ...taint })) };
    this.#options = options;
    this.#zones = this.blueprint.zones();
    this.#makeSites();

    const { shapesPerNode } = this.blueprint;
    const sizeOf = (...nodes: (readonly ClusterNode[])[]): number =>
      nodes.flat().reduce((sum, node) => sum + this.shapesOf(node), 0);
    const usable = sizeOf(snapshot.nodesIn("active"), snapshot.nodesIn("bootstrapping"));
    this.present = usable + sizeOf(snapshot.nodesIn("cordoned"), snapshot.nodesIn("broken"));
    const replicas = options.replicas?.get(name);
    this.current = replicas === undefined ? (pool.size ?? this.present) : replicas * shapesPerNode;
    this.ordered = Math.max(0, Math.ceil((this.current - this.present) / shapesPerNode));
    this.#base =
      this.ordered > 0
        ? this.present + this.ordered * shapesPerNode
        : Math.max(this.current, usable);
    const maxSize = options.ignoreMaxSize ? Infinity : this.rules.maxSize;
    this.#mostAdded = Math.max(0, Math.floor((maxSize - this.#base) / shapesPerNode));
  }

  /** New nodes beyond those on order. */
  get added(): number {
    return Math.max(0, this.opened.length - this.ordered);
  }

  get onOrder(): boolean {
    return this.opened.length < Math.min(this.ordered, MOST_NEW_NODES);
  }

  get mayGrow(): boolean {
    return this.added < this.#mostAdded && this.opened.length < MOST_NEW_NODES;
  }

  get hasShape(): boolean {
    return this.snapshot.shape.resources.size > 0;
  }

  /** As many of these further nodes as `maxSize` allows. */
  affordable(nodes: number): number {
    return Math.min(nodes, this.#mostAdded);
  }

  sizeWith(addedNodes: number): number {
    return addedNodes > 0 ? this.#base + addedNodes * this.blueprint.shapesPerNode : this.current;
  }

  /** A target that counts nodes counts each alike. */
  shapesOf(node: ClusterNode | undefined): number {
    const { blueprint } = this;
    if (!node || this.#options.replicas?.has(this.pool)) return blueprint.shapesPerNode;
    if (this.snapshot.pool.shape.resources.size === 0) return 1;
    const whole = node.allocatable.get("cpu") ? node.allocatable : blueprint.allocatable;
    return Math.max(1, blueprint.shapesIn(whole));
  }

  /** New nodes are added to this board. */
  joins(board: Board): void {
    this.#board = board;
  }

  /** A group that spans zones adds to its smallest. */
  drafts(): Site[] {
    const name = `(new node ${this.opened.length + 1} of ${this.pool})`;
    this.#drafts ??= new Map(
      this.#zones
        .toSorted((a, b) => a.nodes - b.nodes)
        .map((zone) => [this.blueprint.draft(name, zone), zone]),
    );
    return [...this.#drafts.keys()];
  }

  open(draft: Site): void {
    const zone = this.#drafts?.get(draft);
    if (zone) zone.nodes++;
    this.#drafts = undefined;
    this.opened.push(draft);
    this.#board?.add(draft);
  }

  /** Opens the likeliest next node, if one is on order or may be added. */
  openNext(): Site | undefined {
    const [draft] = this.onOrder || this.mayGrow ? this.drafts() : [];
    if (draft) this.open(draft);
    return draft;
  }

  /** Whether the pool's ordinary pods, or a user who wants a whole node, could have the site. */
  isSpare(site: Site): boolean {
    const { name, taints } = site.machine;
    if (this.taken.has(site) || this.#options.pinned?.has(name)) return false;
    return !untoleratedTaint(taints, tolerationsOf(this.constraints.tolerations));
  }

  /** An empty node is idle whole, although its DaemonSets leave less than its shapes free. */
  idleShapesOn(site: Site): number {
    const shapes = this.shapesOf(site.node);
    if (!site.empty && shapes === 1) return 0;
    if (!this.isSpare(site)) return 0;
    return site.empty ? shapes : site.roomFor(this.snapshot.shape.resources);
  }

  /** What a new node has left for pods. */
  get usable(): Vector {
    const [draft] = this.drafts();
    const names = [...this.blueprint.allocatable.keys()];
    const free = new Map(names.map((name) => [name, draft?.freeOf(name) ?? 0n]));
    return subtractToZero(free, EMPTY_VECTOR);
  }

  #makeSites(): void {
    const { snapshot, pool } = this;
    const active = new Set(snapshot.nodesIn("active"));
    const booting = new Set(snapshot.nodesIn("bootstrapping"));
    for (const node of [...snapshot.nodes, ...snapshot.nodesIn("excluded")]) {
      if (this.#options.draining.has(node.name)) {
        this.all.push(drainedSite(node, pool));
        continue;
      }
      const site = booting.has(node) ? this.blueprint.booted(node) : new Site(node, pool, node);
      this.all.push(site);
      if (active.has(node)) this.active.push(site);
      else if (booting.has(node)) this.booting.push(site);
    }
  }
}
