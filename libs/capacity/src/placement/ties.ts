// The constraints between pods, as kube-scheduler's PodTopologySpread and InterPodAffinity apply them.
import { matchesNodeAffinity, untoleratedTaint } from "@paddock/resources";
import type { PodTemplate } from "../records.ts";
import type { Board } from "./board.ts";
import { type Obstacle, obstacle } from "./obstacle.ts";
import { type Rules, rulesOf } from "./rules.ts";
import type { Site } from "./site.ts";
import type { Tally } from "./tally.ts";
import { labelOf, type Spread } from "./terms.ts";

/** One constraint on a pod that depends on where other pods are. */
export interface Tie {
  readonly obstacle: Obstacle;
  readonly tally: Tally;
  /** Whether placing more pods can lift its refusal. */
  readonly relents: boolean;
  /** Whether a copy on one node changes what it allows on another. */
  readonly couples: boolean;
  /** Whether it lets every domain rise as far as all can. */
  readonly levels?: boolean;
  /** How many copies in a row it allows on the site, at the least. */
  allowance(site: Site): number;
}

/** In the order of the scheduler's filters. With a pool, as if the pod selected that pool's nodes. */
export function tiesOf(board: Board, pod: PodTemplate, pool?: string): Tie[] {
  const rules = rulesOf(pod);
  return [
    ...rules.spreads.map((spread) => spreadTie(board, pod, spread, pool)),
    ...joinTies(board, pod, rules),
    ...rules.avoids.map((term) => {
      const counts = (other: PodTemplate) => board.selects(term, other);
      const tally = board.tally(
        { id: term.id, topology: board.topology(term.topologyKey), counts },
        term,
      );
      return avoidTie("POD_ANTI_AFFINITY", tally, pod);
    }),
    ...board.repelling(pod).map((tally) => avoidTie("EXISTING_ANTI_AFFINITY", tally, pod)),
  ];
}

function spreadTie(board: Board, pod: PodTemplate, spread: Spread, pool: string | undefined): Tie {
  const { term, maxSkew, minDomains, honorsAffinity, honorsTaints } = spread;
  const { spreads, nodeAffinity, tolerations } = rulesOf(pod);
  const keys = spreads.map((each) => each.term.topologyKey);
  const { nodeSelector, affinity } = pod.constraints;
  const id = JSON.stringify([
    keys,
    honorsAffinity && [pool, nodeSelector, affinity?.nodeAffinity],
    honorsTaints && tolerations,
  ]);
  const covers = ({ machine, pool: own }: Site): boolean =>
    keys.every((key) => labelOf(machine.labels, key) !== undefined) &&
    (!honorsAffinity || ((pool ?? own) === own && matchesNodeAffinity(nodeAffinity, machine))) &&
    (!honorsTaints || !untoleratedTaint(machine.taints, tolerations));
  // Here alone, the scheduler counts no pod for an empty selector, nor a pod that is terminating.
  const counts = (other: PodTemplate) => term.selector?.length !== 0 && board.selects(term, other);
  const topology = board.topology(term.topologyKey, { id, covers });
  const census = { id: `spreads ${term.id} ${id}`, topology, counts, skipsTerminating: true };
  const tally = board.tally(census, term);
  const countsItself = counts(pod);
  return {
    obstacle: obstacle("TOPOLOGY_SPREAD", term.topologyKey),
    tally,
    relents: true,
    couples: countsItself,
    levels: countsItself && topology.size >= minDomains,
    allowance(site) {
      const here = tally.at(site);
      if (here === undefined) return 0;
      const slack = maxSkew + (topology.size < minDomains ? 0 : tally.least) - here;
      if (countsItself) return Math.max(slack, 0);
      return slack >= 0 ? Infinity : 0;
    },
  };
}

/** Only a pod that matches every term counts for any of them. */
function joinTies(board: Board, pod: PodTemplate, { joins }: Rules): Tie[] {
  const counts = (other: PodTemplate) => joins.every((term) => board.selects(term, other));
  const id = joins.map((term) => term.id).join();
  const tallies = joins.map((term, at) =>
    board.tally(
      { id: `joins ${at} ${id}`, topology: board.topology(term.topologyKey), counts },
      term,
    ),
  );
  // The first of a group of pods that seek each other may go anywhere, or none ever would.
  const seeksItself = counts(pod);
  const isFirst = () => seeksItself && tallies.every((tally) => tally.none);
  return tallies.map((tally) => ({
    obstacle: obstacle("POD_AFFINITY", tally.topology.key),
    tally,
    relents: true,
    couples: isFirst(),
    allowance(site) {
      const here = tally.at(site);
      return here !== undefined && (here > 0 || isFirst()) ? Infinity : 0;
    },
  }));
}

function avoidTie(
  reason: "POD_ANTI_AFFINITY" | "EXISTING_ANTI_AFFINITY",
  tally: Tally,
  pod: PodTemplate,
): Tie {
  const countsItself = tally.counts(pod);
  return {
    obstacle: obstacle(reason, tally.topology.key),
    tally,
    relents: false,
    couples: countsItself && !tally.topology.perNode,
    allowance(site) {
      const here = tally.at(site);
      if (here === undefined) return Infinity;
      if (here > 0) return 0;
      return countsItself ? 1 : Infinity;
    },
  };
}

export function allowanceOf(ties: readonly Tie[], site: Site): number {
  let least = Infinity;
  for (const tie of ties) least = Math.min(least, tie.allowance(site));
  return least;
}
