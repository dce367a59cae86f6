import { amountOf, fitsWithin, type Vector } from "@paddock/resources";
import type { PodTemplate } from "../records.ts";
import type { Board } from "./board.ts";
import { type Obstacle, obstacle } from "./obstacle.ts";
import { barrier, type Rules, rulesOf } from "./rules.ts";
import { copiesWithin, type Site } from "./site.ts";
import type { Tally } from "./tally.ts";
import { labelOf } from "./terms.ts";
import { type Tie, tiesOf } from "./ties.ts";

/** The scheduler's filters for one pod. Make every placer of a round before placing with any. */
export class Placer {
  readonly request: Vector;
  readonly rules: Rules;
  readonly ties: readonly Tie[];
  readonly #board: Board;
  readonly #pod: PodTemplate;
  #feeds: Tally[] | undefined;

  constructor(board: Board, pod: PodTemplate, pool?: string) {
    board.expect(pod);
    this.request = pod.request;
    this.rules = rulesOf(pod);
    this.ties = tiesOf(board, pod, pool);
    this.#board = board;
    this.#pod = pod;
  }

  /** The tallies that count the pod. */
  get feeds(): readonly Tally[] {
    return (this.#feeds ??= this.#board.talliesOf(this.#pod));
  }

  /** Whether one copy passes every filter but the ties. A site that fails never passes again. */
  suits(site: Site): boolean {
    return (
      fitsWithin(this.request, site.free) &&
      !barrier(this.rules, site.machine) &&
      !site.takenPort(this.rules.hostPorts)
    );
  }

  /** How many copies a site that suits the pod has resources and ports for. */
  room(site: Site): number {
    return this.rules.hostPorts.length > 0 ? 1 : copiesWithin(this.request, site.free);
  }

  /** Tells the tallies of copies that the caller puts on the site. */
  count(site: Site, copies: number): void {
    for (const tally of this.feeds) tally.add(site, copies);
  }

  obstacle(site: Site): Obstacle | undefined {
    return (
      barrier(this.rules, site.machine) ??
      this.#portObstacle(site) ??
      this.#shortage(site) ??
      this.#tieObstacle(site)
    );
  }

  #portObstacle(site: Site): Obstacle | undefined {
    const taken = site.takenPort(this.rules.hostPorts);
    return taken && obstacle("HOST_PORT", `${taken.port}/${taken.protocol}`);
  }

  #shortage({ free }: Site): Obstacle | undefined {
    const short = new Map<string, bigint>();
    for (const [name, milli] of this.request) {
      const room = amountOf(free, name);
      if (milli > room && milli > 0n) short.set(name, milli - room);
    }
    if (short.size === 0) return undefined;
    return { reason: "RESOURCES", subject: [...short.keys()].sort().join(","), short };
  }

  #tieObstacle(site: Site): Obstacle | undefined {
    const tie = this.ties.find((each) => each.allowance(site) === 0);
    if (!tie) return undefined;
    const { topologyKey } = tie.tally;
    const unlabelled = labelOf(site.machine.labels, topologyKey) === undefined;
    return unlabelled && tie.obstacle.reason === "TOPOLOGY_SPREAD"
      ? obstacle("TOPOLOGY_LABEL", topologyKey)
      : tie.obstacle;
  }
}
