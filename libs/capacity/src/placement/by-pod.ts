import type { Vector } from "@paddock/resources";
import { distribute } from "./distribute.ts";
import type { Group } from "./group.ts";
import type { Site } from "./site.ts";
import { allowanceOf } from "./ties.ts";

/** Like the scheduler, compare no more than this many nodes that would do. */
const ENOUGH_CHOICES = 100;

/** The pods with the fewest choices go first, each to the tightest node of the earliest tier. */
export function placeByPod(groups: Group[], tiers: (readonly Site[])[], retries: Retries): void {
  const all = tiers.flat();
  const ranked = groups.map((group) => {
    let [choices, room] = [0, 0];
    for (const site of all) {
      const allowed = group.suits(site) ? allowanceOf(group.placer.ties, site) : 0;
      if (allowed === 0) continue;
      room += Math.min(allowed, group.placer.room(site));
      if (++choices === ENOUGH_CHOICES) break;
    }
    return { group, choices, room };
  });
  for (const { group } of ranked.sort((a, b) => a.choices - b.choices || a.room - b.room)) {
    for (const sites of tiers) {
      for (let next = 0; next < sites.length && group.left > 0;) {
        const suited: Site[] = [];
        for (let site; suited.length < ENOUGH_CHOICES && (site = sites[next++]);) {
          if (group.suits(site)) suited.push(site);
        }
        deal(group, tightestFirst(group.placer.request, suited));
        retries.watch(group, suited);
      }
    }
  }
}

/** The tightest is where the request takes the largest part of what is free of its resources. */
function tightestFirst(request: Vector, sites: readonly Site[]): Site[] {
  const shareOf = (site: Site): number => {
    let share = 0;
    for (const [name, milli] of request) share += Number(milli) / Number(site.freeOf(name));
    return share;
  };
  return sites
    .map((site) => ({ site, share: shareOf(site) }))
    .sort((a, b) => b.share - a.share)
    .map(({ site }) => site);
}

function deal(group: Group, suited: readonly Site[]): boolean {
  const dealt = distribute(group.placer, suited, group.left);
  for (const [site, copies] of dealt) group.put(site, copies);
  return dealt.size > 0;
}

/** The sites that refused a pod for its spread or its affinity, which other pods can lift. */
export class Retries {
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
