import { amountOf } from "@paddock/resources";
import type { Group } from "./group.ts";
import type { Site } from "./site.ts";
import { allowanceOf } from "./ties.ts";

interface Candidate {
  readonly group: Group;
  /** Its request, by the index of each resource. Floats only rank: they never decide a fit. */
  readonly amounts: readonly number[];
}

/**
 * Fills one node at a time, always with the pod whose request points most nearly the way of what
 * is still free, so that the node's resources run out together.
 */
export class Filler {
  readonly #resources: readonly string[];
  readonly #candidates: readonly Candidate[];

  constructor(groups: readonly Group[]) {
    const resources = [...new Set(groups.flatMap(({ placer }) => [...placer.request.keys()]))];
    this.#resources = resources;
    this.#candidates = groups.map((group) => ({
      group,
      amounts: resources.map((name) => Number(amountOf(group.placer.request, name))),
    }));
  }

  /** Whether `fill` would place anything. */
  wants(site: Site, admits: (group: Group) => boolean): boolean {
    return this.#candidates.some(({ group }) => admits(group) && takes(group, site));
  }

  fill(site: Site, admits: (group: Group) => boolean): void {
    const candidates = new Set(
      this.#candidates.filter(({ group }) => group.left > 0 && admits(group) && group.suits(site)),
    );
    const scale = this.#scaleOf(candidates, site);
    for (let best; (best = this.#bestOf(candidates, site, scale));) {
      const { group } = best;
      if (!takes(group, site)) {
        candidates.delete(best);
        continue;
      }
      const { placer } = group;
      const most = candidates.size === 1 ? group.left : 1;
      const copies = Math.min(most, placer.room(site), allowanceOf(placer.ties, site));
      placer.count(site, copies);
      group.put(site, copies);
    }
  }

  /**
   * Turns an amount into a share of the node, times the square of how many such nodes the waiting
   * pods need of that resource. The scarcest sets the number of nodes, so it must not be left over.
   */
  #scaleOf(candidates: Set<Candidate>, site: Site): number[] {
    return this.#resources.map((name, at) => {
      const whole = Number(amountOf(site.machine.allocatable, name));
      let wanted = 0;
      for (const { group, amounts } of candidates) wanted += group.left * (amounts[at] ?? 0);
      return whole > 0 ? (wanted / whole) ** 2 / whole : 0;
    });
  }

  /** Drops the candidates that plainly no longer fit. */
  #bestOf(candidates: Set<Candidate>, site: Site, scale: number[]): Candidate | undefined {
    const free = this.#resources.map((name) => Math.max(0, Number(site.freeOf(name))));
    let best: Candidate | undefined;
    let bestScore = -1;
    for (const candidate of candidates) {
      const score = alignment(candidate.amounts, free, scale);
      if (score < 0) candidates.delete(candidate);
      else if (score > bestScore) [best, bestScore] = [candidate, score];
    }
    return best;
  }
}

function takes(group: Group, site: Site): boolean {
  return group.left > 0 && group.suits(site) && allowanceOf(group.placer.ties, site) > 0;
}

/** How far what is free reaches in the direction of the request. Negative if it does not fit. */
function alignment(amounts: readonly number[], free: number[], scale: number[]): number {
  let dot = 0;
  let squares = 0;
  for (let at = 0; at < amounts.length; at++) {
    const amount = amounts[at] ?? 0;
    const room = free[at] ?? 0;
    const unit = scale[at] ?? 0;
    if (amount > room) return -1;
    dot += amount * unit * room * unit;
    squares += (amount * unit) ** 2;
  }
  return dot / Math.sqrt(squares);
}
