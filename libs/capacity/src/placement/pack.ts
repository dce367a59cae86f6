import { amountOf, type Vector } from "@paddock/resources";
import type { Board } from "./board.ts";
import { distribute } from "./distribute.ts";
import { Filler } from "./fill.ts";
import { type Batch, type Group, groupsOf } from "./group.ts";
import type { Site } from "./site.ts";
import { allowanceOf } from "./ties.ts";

/** A pool, as a source of nodes that are not there yet. */
export interface Source {
  readonly pool: string;
  /** A pod that a preferred source could hold grows no other. */
  readonly preferred: boolean;
  /** Whether a node that has already been asked for is still unused. */
  readonly onOrder: boolean;
  /** Whether it may have another node. */
  readonly mayGrow: boolean;
  /** What its next node could be, likeliest first. */
  drafts(): readonly Site[];
  /** Takes one of the drafts, and adds it to the board. */
  open(draft: Site): void;
}

/**
 * The one packing routine. It uses the nodes that are in use, then the empty ones in the order
 * given, then those on order, then new ones. Each group says what went where, and what is left.
 */
export function pack<B extends Batch>(
  board: Board,
  batches: readonly B[],
  sites: readonly Site[],
  sources: readonly Source[] = [],
): Group<B>[] {
  for (const source of sources) {
    for (const draft of source.drafts()) draft.agents.forEach((agent) => board.expect(agent));
  }
  const groups = groupsOf(board, batches);
  if (groups.length === 0) return groups;
  const growers = new Map<Group, Source[]>(groups.map((each) => [each, growersOf(each, sources)]));
  const [busy, empty] = [sites.filter((site) => !site.empty), sites.filter((site) => site.empty)];

  // A pod that no new node could hold has its pick of the old ones.
  const stuck = groups.filter((group) => growers.get(group)?.length === 0);
  const movable = groups.filter((group) => growers.get(group)?.length !== 0);
  const retries = new Retries();
  placeByPod(stuck, [busy, empty], retries);
  placeByPod(movable, [busy], retries);
  retries.run();

  // An empty node is filled just as a new one is, so that the nodes bought for some pods are still
  // enough for them when they arrive.
  const filler = new Filler(groups);
  const fill = (site: Site, admits: (group: Group) => boolean): void => {
    filler.fill(site, admits);
    for (const group of groups) if (admits(group)) retries.watch(group, [site]);
    retries.run();
  };
  const isMovable = new Set<Group>(movable);
  for (const site of empty) {
    if (movable.some((group) => group.left > 0)) fill(site, (group) => isMovable.has(group));
  }

  const openOne = (source: Source, admits: (group: Group) => boolean): boolean => {
    const draft = source.drafts().find((each) => filler.wants(each, admits));
    if (!draft) return false;
    source.open(draft);
    fill(draft, admits);
    return !draft.empty;
  };
  // A node of one pool can lift a spread's refusal in another, so each node starts the search anew.
  const openAny = (): boolean =>
    sources.some((source) => source.onOrder && openOne(source, () => true)) ||
    sources.some(
      (source) =>
        source.mayGrow && openOne(source, (group) => growers.get(group)?.includes(source) === true),
    );
  while (openAny());
  return groups;
}

/** The sources that may grow for the group, and whose new nodes would suit it. */
export function growersOf<S extends Source>(group: Group, sources: readonly S[]): S[] {
  const able = sources.filter(
    (source) =>
      (group.pools[0] ?? source.pool) === source.pool &&
      source.drafts().some((draft) => group.suits(draft)),
  );
  return able.some((source) => source.preferred) ? able.filter((each) => each.preferred) : able;
}

/** The pods with the fewest choices go first, each to the tightest node of the earliest tier. */
function placeByPod(groups: Group[], tiers: (readonly Site[])[], retries: Retries): void {
  const all = tiers.flat();
  const ranked = groups.map((group) => {
    let [choices, room] = [0, 0];
    for (const site of all) {
      const allowed = group.suits(site) ? allowanceOf(group.placer.ties, site) : 0;
      if (allowed === 0) continue;
      choices++;
      room += Math.min(allowed, group.placer.room(site));
    }
    return { group, choices, room };
  });
  for (const { group } of ranked.sort((a, b) => a.choices - b.choices || a.room - b.room)) {
    const suited = tiers.flatMap((sites) => tightestFirst(group, sites));
    deal(group, suited);
    retries.watch(group, suited);
  }
}

function tightestFirst(group: Group, sites: readonly Site[]): Site[] {
  return sites
    .filter((site) => group.suits(site))
    .map((site) => ({ site, slack: slackOf(group.placer.request, site.free) }))
    .sort((a, b) => a.slack - b.slack)
    .map(({ site }) => site);
}

/** Least where the request takes the largest part of what is free of each of its resources. */
function slackOf(request: Vector, free: Vector): number {
  let slack = 0;
  for (const [name, milli] of request) slack -= Number(milli) / (Number(amountOf(free, name)) || 1);
  return slack;
}

function deal(group: Group, suited: readonly Site[]): boolean {
  const dealt = distribute(group.placer, suited, group.left);
  for (const [site, copies] of dealt) group.put(site, copies);
  return dealt.size > 0;
}

/** The sites that refused a pod for its spread or its affinity, which other pods can lift. */
class Retries {
  readonly #sites = new Map<Group, Site[]>();

  watch(group: Group, sites: readonly Site[]): void {
    if (group.left === 0 || !group.placer.ties.some((tie) => tie.relents)) return;
    const lasting = group.placer.ties.filter((tie) => !tie.relents);
    const hopeful = sites.filter((site) => group.suits(site) && allowanceOf(lasting, site) > 0);
    this.#sites.set(group, (this.#sites.get(group) ?? []).concat(hopeful));
  }

  run(): void {
    for (let placed = true; placed;) {
      placed = false;
      for (const [group, sites] of this.#sites) {
        if (group.left === 0) this.#sites.delete(group);
        else if (sites.some((site) => allowanceOf(group.placer.ties, site) > 0)) {
          const suited = sites.filter((site) => group.suits(site));
          this.#sites.set(group, suited);
          placed = deal(group, suited) || placed;
        }
      }
    }
  }
}
