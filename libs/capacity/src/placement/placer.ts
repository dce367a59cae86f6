import type { Vector } from "@paddock/resources";
import type { PodTemplate } from "../records.ts";
import type { Board } from "./board.ts";
import { type Obstacle, obstacle } from "./obstacle.ts";
import { barrier, type Rules, rulesOf } from "./rules.ts";
import type { Site } from "./site.ts";
import type { Tally } from "./tally.ts";
import { labelOf } from "./terms.ts";
import { type Tie, tiesOf } from "./ties.ts";

/** The scheduler's filters for one pod. Make every placer of a round before placing with any. */
export class Placer {
  readonly request: Vector;
  readonly rules: Rules;
  readonly ties: readonly Tie[];
  readonly #resources: readonly string[];
  readonly #board: Board;
  readonly #pod: PodTemplate;
  #feeds: Tally[] | undefined;

  constructor(board: Board, pod: PodTemplate, pool?: string) {
    board.expect(pod);
    this.request = pod.request;
    this.#resources = [...pod.request.keys()].sort();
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
      site.hasRoomFor(this.request) &&
      !barrier(this.rules, site.machine) &&
      !this.#board.takenPort(site, this.rules.hostPorts)
    );
  }

  /** How many copies a site that suits the pod has resources and ports for. */
  room(site: Site): number {
    return this.rules.hostPorts.length > 0 ? 1 : site.roomFor(this.request);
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
    const taken = this.#board.takenPort(site, this.rules.hostPorts);
    return taken && obstacle("HOST_PORT", `${taken.port}/${taken.protocol}`);
  }

  #shortage(site: Site): Obstacle | undefined {
    let short: Map<string, bigint> | undefined;
    let subject = "";
    for (const name of this.#resources) {
      const milli = this.request.get(name) ?? 0n;
      const free = site.freeOf(name);
      if (milli <= free) continue;
      subject = short ? `${subject},${name}` : name;
      (short ??= new Map()).set(name, milli - free);
    }
    return short && { reason: "RESOURCES", subject, short };
  }

  #tieObstacle(site: Site): Obstacle | undefined {
    const tie = this.ties.find((each) => each.allowance(site) === 0);
    if (!tie) return undefined;
    const topologyKey = tie.tally.topology.key;
    const unlabelled = labelOf(site.machine.labels, topologyKey) === undefined;
    return unlabelled && tie.obstacle.reason === "TOPOLOGY_SPREAD"
      ? obstacle("TOPOLOGY_LABEL", topologyKey)
      : tie.obstacle;
  }
}
