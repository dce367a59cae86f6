import type { PodTemplate } from "../records.ts";
import type { Site } from "./site.ts";
import { labelOf } from "./terms.ts";

/** A division of the sites into domains, by the value of one label. Many tallies share one. */
export class Topology {
  readonly key: string;
  readonly #covers: ((site: Site) => boolean) | undefined;
  readonly #byValue = new Map<string, number>();
  readonly #bySite = new Map<Site, number>();

  /** Without `covers`, it has every site that has the label. */
  constructor(key: string, covers?: (site: Site) => boolean) {
    this.key = key;
    this.#covers = covers;
  }

  /** Domains are numbered from zero. */
  get size(): number {
    return this.#byValue.size;
  }

  /** Whether no two sites share a domain, as with host names. */
  get perNode(): boolean {
    return this.#byValue.size === this.#bySite.size;
  }

  add(site: Site): void {
    const value = labelOf(site.machine.labels, this.key);
    if (value === undefined || this.#covers?.(site) === false) return;
    if (!this.#byValue.has(value)) this.#byValue.set(value, this.size);
    this.#bySite.set(site, this.#byValue.get(value) ?? 0);
  }

  domainOf(site: Site): number | undefined {
    return this.#bySite.get(site);
  }

  /** The domain that a site would be in, were it added. Undefined if it lacks the label. */
  domainFor(site: Site): number | undefined {
    const value = labelOf(site.machine.labels, this.key);
    return value === undefined ? undefined : (this.#byValue.get(value) ?? this.size);
  }
}

/** How many pods of some kind each domain holds. */
export class Tally {
  readonly topology: Topology;
  readonly counts: (pod: PodTemplate) => boolean;
  /** Only the domains that hold any. */
  readonly #pods = new Map<number, number>();
  #least = 0;
  /** How many domains hold just `#least`. At zero, that must be found again. */
  #tied = 0;

  constructor(topology: Topology, counts: (pod: PodTemplate) => boolean) {
    this.topology = topology;
    this.counts = counts;
  }

  get none(): boolean {
    return this.#pods.size === 0;
  }

  /** The pods in the emptiest domain. */
  get least(): number {
    if (this.none || this.#pods.size < this.topology.size) return 0;
    if (this.#tied > 0) return this.#least;
    this.#least = Infinity;
    for (const pods of this.#pods.values()) {
      if (pods < this.#least) [this.#least, this.#tied] = [pods, 0];
      if (pods === this.#least) this.#tied++;
    }
    return this.#least;
  }

  in(domain: number): number {
    return this.#pods.get(domain) ?? 0;
  }

  /** The pods in the site's domain, even if it is only a draft. Undefined if it lacks the label. */
  at(site: Site): number | undefined {
    const own = this.topology.domainOf(site);
    if (own !== undefined) return this.in(own);
    const domain = this.topology.domainFor(site);
    if (domain === undefined) return undefined;
    return this.in(domain) + site.agents.filter(this.counts).length;
  }

  add(site: Site, pods: number): void {
    const domain = this.topology.domainOf(site);
    if (domain === undefined) return;
    const before = this.in(domain);
    if (before === 0) this.#tied = 0;
    else if (before === this.#least && this.#tied > 0) this.#tied--;
    this.#pods.set(domain, before + pods);
  }

  /** Counts what a site has been given, beyond its real pods. */
  addGiven(site: Site): void {
    for (const agent of site.agents) if (this.counts(agent)) this.add(site, 1);
    for (const { pod, count } of site.placed) if (this.counts(pod)) this.add(site, count);
  }
}
