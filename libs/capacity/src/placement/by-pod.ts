import { amountOf, type Vector } from "@paddock/resources";
import { distribute } from "./distribute.ts";
import type { Group } from "./group.ts";
import type { Site } from "./site.ts";
import { allowanceOf } from "./ties.ts";

/** The pods with the fewest choices go first, each to the tightest node of the earliest tier. */
export function placeByPod(groups: Group[], tiers: (readonly Site[])[], retries: Retries): void {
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
