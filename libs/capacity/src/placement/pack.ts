import type { Board } from "./board.ts";
import { placeByPod, Retries } from "./by-pod.ts";
import { Filler } from "./fill.ts";
import { type Batch, type Group, groupsOf } from "./group.ts";
import type { Site } from "./site.ts";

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

export interface Growth {
  /** Nodes that are booting or already planned, in the order of their sources. */
  readonly coming: readonly Site[];
  readonly sources: readonly Source[];
}

/**
 * The one packing routine. It uses the nodes that are in use, then the empty ones, then those that
 * are coming, then those on order, then new ones.
 * Each group says what went where, and what is left.
 */
export function pack<B extends Batch>(
  board: Board,
  batches: readonly B[],
  sites: readonly Site[],
  { coming, sources }: Growth = { coming: [], sources: [] },
): Group<B>[] {
  for (const source of sources) {
    for (const draft of source.drafts()) draft.agents.forEach((agent) => board.expect(agent));
  }
  const groups = groupsOf(board, batches);
  if (groups.length === 0) return groups;
  const growers = new Map<Group, Source[]>(groups.map((each) => [each, growersOf(each, sources)]));
  const busy = [...sites, ...coming].filter((site) => !site.empty);
  const idle = sites.filter((site) => site.empty);
  const fresh = coming.filter((site) => site.empty);

  // A pod that no new node could hold has its pick of the old ones.
  const stuck = groups.filter((group) => growers.get(group)?.length === 0);
  const movable = groups.filter((group) => growers.get(group)?.length !== 0);
  const retries = new Retries();
  placeByPod(stuck, [busy, idle, fresh], retries);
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
  for (const site of [...leastWantedFirst(idle, movable), ...fresh]) {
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

/** So that pods which could go anywhere do not take the nodes that others depend on. */
function leastWantedFirst(sites: readonly Site[], groups: readonly Group[]): Site[] {
  const waiting = groups.filter((group) => group.left > 0);
  return sites
    .map((site) => ({ site, takers: waiting.filter((group) => group.suits(site)).length }))
    .sort((a, b) => a.takers - b.takers)
    .map(({ site }) => site);
}
