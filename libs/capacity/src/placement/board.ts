import type { Cluster } from "../cluster.ts";
import type { HostPort, Labels, PodRecord, PodTemplate } from "../records.ts";
import type { Repulsion } from "./bound-pods.ts";
import { PodIndex } from "./pod-index.ts";
import { rulesOf } from "./rules.ts";
import type { Site } from "./site.ts";
import { Tally, Topology } from "./tally.ts";
import { selects, type Term } from "./terms.ts";

const EVERY_ADDRESS = "0.0.0.0";
const NAMESPACE_NAME = "kubernetes.io/metadata.name";

/** Which pods a tally counts, and where. */
export interface Census {
  /** Equal for those that count alike. */
  readonly id: string;
  readonly topology: Topology;
  readonly counts: (pod: PodTemplate) => boolean;
  readonly skipsTerminating?: boolean;
}

/** A scratch copy of a cluster: its sites, and the pod counts that constraints between pods need. */
export class Board {
  readonly #cluster: Cluster;
  readonly #sites = new Map<string, Site>();
  readonly #tallies = new Map<string, Tally>();
  readonly #repulsions: Map<string, Repulsion>;
  readonly #topologies = new Map<string, Topology>();
  readonly #pods: PodIndex;
  #guessedNamespaces = false;

  /** Give every node, even those that may take no pod: their pods and their domains still count. */
  constructor(cluster: Cluster, sites: Iterable<Site>) {
    this.#cluster = cluster;
    this.#repulsions = new Map(cluster.bound.repulsions);
    this.#pods = new PodIndex(cluster.bound);
    for (const site of sites) this.add(site);
  }

  /** Whether a selector has needed the labels of a namespace that the cluster does not hold. */
  get guessedNamespaces(): boolean {
    return this.#guessedNamespaces;
  }

  add(site: Site): void {
    this.#sites.set(site.machine.name, site);
    for (const agent of site.agents) this.expect(agent);
    for (const topology of this.#topologies.values()) topology.add(site);
    for (const tally of this.#tallies.values()) tally.addGiven(site);
  }

  /** Holds the room that the scheduler is making by preemption for pods of this priority or more. */
  holdNominated(priority = -Infinity): void {
    for (const pod of this.#cluster.queued) {
      const site = pod.priority >= priority ? this.#sites.get(pod.nominatedNodeName) : undefined;
      if (!site) continue;
      this.expect(pod);
      site.put(pod, 1);
      for (const tally of this.talliesOf(pod)) tally.add(site, 1);
    }
  }

  /** Announces a pod that may be placed, so that those prepared after it heed its anti-affinity. */
  expect(pod: PodTemplate): void {
    for (const term of rulesOf(pod).avoids) {
      if (!this.#repulsions.has(term.id)) this.#repulsions.set(term.id, { term, pods: new Set() });
    }
  }

  /** The first of these ports that a pod on the site has. */
  takenPort(site: Site, wanted: readonly HostPort[]): HostPort | undefined {
    if (wanted.length === 0) return undefined;
    const holders: PodTemplate[] = [...site.agents];
    for (const { pod } of site.placed) holders.push(pod);
    for (const pod of this.#cluster.bound.withPorts.get(site.machine.name) ?? []) {
      if (site.holds(pod)) holders.push(pod);
    }
    return wanted.find((port) =>
      holders.some(({ constraints }) => constraints.hostPorts?.some((own) => collide(port, own))),
    );
  }

  selects(term: Term, pod: PodTemplate): boolean {
    return selects(term, pod, (name) => this.#labelsOfNamespace(name, term));
  }

  /** The one topology of this key, or of this `coverage`, whose id must tell it from others. */
  topology(key: string, coverage?: { id: string; covers: (site: Site) => boolean }): Topology {
    const id = `${key} ${coverage?.id ?? ""}`;
    let topology = this.#topologies.get(id);
    if (topology) return topology;
    this.#topologies.set(id, (topology = new Topology(key, coverage?.covers)));
    for (const site of this.#sites.values()) topology.add(site);
    return topology;
  }

  /** The one tally of a census, which must count no pod that `within` does not select. */
  tally(census: Census, within: Term): Tally {
    return this.#tallies.get(census.id) ?? this.#start(census, this.#pods.candidates(within));
  }

  /** For each anti-affinity term that selects the pod, a tally of the pods that have the term. */
  repelling(pod: PodTemplate): Tally[] {
    const tallies: Tally[] = [];
    for (const { term, pods } of this.#repulsions.values()) {
      if (!this.selects(term, pod)) continue;
      const id = `repels ${term.id}`;
      const counts = (other: PodTemplate) =>
        rulesOf(other).avoids.some((own) => own.id === term.id);
      const topology = this.topology(term.topologyKey);
      tallies.push(this.#tallies.get(id) ?? this.#start({ id, topology, counts }, pods));
    }
    return tallies;
  }

  /** The tallies that must hear when the pod is placed. */
  talliesOf(pod: PodTemplate): Tally[] {
    return [...this.#tallies.values()].filter((tally) => tally.counts(pod));
  }

  #start({ id, topology, counts, skipsTerminating }: Census, pods: Iterable<PodRecord>): Tally {
    const tally = new Tally(topology, counts);
    for (const site of this.#sites.values()) if (site.given) tally.addGiven(site);
    for (const pod of pods) {
      if ((skipsTerminating && pod.deleting) || !counts(pod)) continue;
      const site = this.#sites.get(pod.nodeName);
      if (site?.holds(pod)) tally.add(site, 1);
    }
    this.#tallies.set(id, tally);
    return tally;
  }

  #labelsOfNamespace(name: string, { namespaceSelector }: Term): Labels {
    const labels = this.#cluster.namespaces.get(name);
    if (labels?.[NAMESPACE_NAME] === name) return labels;
    if (!labels && namespaceSelector?.some(({ key }) => key !== NAMESPACE_NAME)) {
      this.#guessedNamespaces = true;
    }
    return { ...labels, [NAMESPACE_NAME]: name };
  }
}

function collide(a: HostPort, b: HostPort): boolean {
  const shareAddress = a.ip === b.ip || a.ip === EVERY_ADDRESS || b.ip === EVERY_ADDRESS;
  return a.port === b.port && a.protocol === b.protocol && shareAddress;
}
