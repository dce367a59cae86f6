import type { PodTemplate } from "../records.ts";
import type { Site } from "./site.ts";
import { labelOf } from "./terms.ts";

export interface TallyScope {
  readonly topologyKey: string;
  readonly counts: (pod: PodTemplate) => boolean;
  /** Default: every node that has the label. */
  readonly covers?: (site: Site) => boolean;
}

/** The nodes that have one value of a topology label. */
interface Domain {
  pods: number;
}

/** How many pods of some kind each domain holds. */
export class Tally {
  readonly topologyKey: string;
  readonly counts: (pod: PodTemplate) => boolean;
  readonly #covers: TallyScope["covers"];
  readonly #byValue = new Map<string, Domain>();
  readonly #bySite = new Map<Site, Domain>();
  #total = 0;
  #least = 0;
  /** How many domains hold just `#least`. At zero, that must be found again. */
  #tied = 0;

  constructor({ topologyKey, counts, covers }: TallyScope) {
    this.topologyKey = topologyKey;
    this.counts = counts;
    this.#covers = covers;
  }

  get total(): number {
    return this.#total;
  }

  get domains(): number {
    return this.#byValue.size;
  }

  /** The pods in the emptiest domain. */
  get least(): number {
    if (this.#tied > 0 || this.domains === 0) return this.#least;
    this.#least = Infinity;
    for (const { pods } of this.#byValue.values()) {
      if (pods < this.#least) [this.#least, this.#tied] = [pods, 0];
      if (pods === this.#least) this.#tied++;
    }
    return this.#least;
  }

  /** The pods in the site's domain, were it covered. Undefined if it lacks the label. */
  at(site: Site): number | undefined {
    const domain = this.#bySite.get(site);
    if (domain) return domain.pods;
    const value = labelOf(site.machine.labels, this.topologyKey);
    if (value === undefined) return undefined;
    return (this.#byValue.get(value)?.pods ?? 0) + site.agents.filter(this.counts).length;
  }

  /** Adds a site, with all but its real pods. */
  cover(site: Site): void {
    const value = labelOf(site.machine.labels, this.topologyKey);
    if (value === undefined || this.#covers?.(site) === false) return;
    let domain = this.#byValue.get(value);
    if (!domain) {
      this.#byValue.set(value, (domain = { pods: 0 }));
      this.#tied = 0;
    }
    this.#bySite.set(site, domain);
    for (const agent of site.agents) if (this.counts(agent)) this.add(site, 1);
    for (const { pod, count } of site.placed) if (this.counts(pod)) this.add(site, count);
  }

  add(site: Site, pods: number): void {
    const domain = this.#bySite.get(site);
    if (!domain) return;
    if (domain.pods === this.#least && this.#tied > 0) this.#tied--;
    domain.pods += pods;
    this.#total += pods;
  }

  /** Whether no two nodes share a domain, as with host names. */
  get perNode(): boolean {
    return this.#byValue.size === this.#bySite.size;
  }
}
