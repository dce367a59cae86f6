import type { Cluster } from "../cluster.ts";
import type { Labels, PodRecord, PodTemplate } from "../records.ts";
import { rulesOf } from "./rules.ts";
import type { Site } from "./site.ts";
import { Tally, type TallyScope } from "./tally.ts";
import { labelOf, selects, type Term } from "./terms.ts";

const NAMESPACE_NAME = "kubernetes.io/metadata.name";

/** An anti-affinity term, and the bound pods that have it. */
interface Repulsion {
  readonly term: Term;
  readonly pods: PodRecord[];
}

/** A scratch copy of a cluster: its sites, and the pod counts that constraints between pods need. */
export class Board {
  readonly #cluster: Cluster;
  readonly #sites = new Map<string, Site>();
  readonly #tallies = new Map<string, Tally>();
  readonly #repulsions = new Map<string, Repulsion>();
  /** Bound pods by label key and value, so that many selectors cost one pass for each key. */
  readonly #labelled = new Map<string, Map<string, PodRecord[]>>();
  #guessedNamespaces = false;

  /** Give every node, even those that may take no pod: their pods and their domains still count. */
  constructor(cluster: Cluster, sites: Iterable<Site>) {
    this.#cluster = cluster;
    for (const site of sites) this.add(site);
    for (const pod of cluster.repelling) {
      for (const term of rulesOf(pod).avoids) this.#repulsionOf(term).pods.push(pod);
    }
  }

  /** Whether a selector has needed the labels of a namespace that the cluster does not hold. */
  get guessedNamespaces(): boolean {
    return this.#guessedNamespaces;
  }

  add(site: Site): void {
    this.#sites.set(site.machine.name, site);
    for (const agent of site.agents) this.expect(agent);
    for (const tally of this.#tallies.values()) tally.cover(site);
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
    for (const term of rulesOf(pod).avoids) this.#repulsionOf(term);
  }

  selects(term: Term, pod: PodTemplate): boolean {
    return selects(term, pod, (name) => this.#labelsOfNamespace(name, term));
  }

  /** The one tally of this id. It counts no pod that `within` does not select. */
  tally(id: string, within: Term, scope: TallyScope, counted?: (pod: PodRecord) => boolean): Tally {
    return this.#tallies.get(id) ?? this.#start(id, scope, this.#candidates(within), counted);
  }

  /** For each anti-affinity term that selects the pod, a tally of the pods that have the term. */
  repelling(pod: PodTemplate): Tally[] {
    const tallies: Tally[] = [];
    for (const { term, pods } of this.#repulsions.values()) {
      if (!this.selects(term, pod)) continue;
      const id = `repels ${term.id}`;
      const counts = (other: PodTemplate) =>
        rulesOf(other).avoids.some((own) => own.id === term.id);
      tallies.push(
        this.#tallies.get(id) ?? this.#start(id, { topologyKey: term.topologyKey, counts }, pods),
      );
    }
    return tallies;
  }

  /** The tallies that must hear when the pod is placed. */
  talliesOf(pod: PodTemplate): Tally[] {
    return [...this.#tallies.values()].filter((tally) => tally.counts(pod));
  }

  #start(
    id: string,
    scope: TallyScope,
    pods: Iterable<PodRecord>,
    counted?: (pod: PodRecord) => boolean,
  ): Tally {
    const tally = new Tally(scope);
    for (const site of this.#sites.values()) tally.cover(site);
    for (const pod of pods) {
      if (!tally.counts(pod) || counted?.(pod) === false) continue;
      const site = this.#sites.get(pod.nodeName);
      if (site?.holds(pod)) tally.add(site, 1);
    }
    this.#tallies.set(id, tally);
    return tally;
  }

  #candidates({ selector }: Term): PodRecord[] {
    if (!selector) return [];
    for (const requirement of selector) {
      if (requirement.operator !== "in") continue;
      const byValue = this.#podsByValueOf(requirement.key);
      return requirement.values.flatMap((value) => byValue.get(value) ?? []);
    }
    return [...this.#sites.values()].flatMap((site) => [...(site.node?.pods ?? [])]);
  }

  #podsByValueOf(key: string): Map<string, PodRecord[]> {
    let byValue = this.#labelled.get(key);
    if (byValue) return byValue;
    this.#labelled.set(key, (byValue = new Map<string, PodRecord[]>()));
    for (const { node } of this.#sites.values()) {
      for (const pod of node?.pods ?? []) {
        const value = labelOf(pod.labels, key);
        if (value === undefined) continue;
        const pods = byValue.get(value);
        if (pods) pods.push(pod);
        else byValue.set(value, [pod]);
      }
    }
    return byValue;
  }

  #repulsionOf(term: Term): Repulsion {
    let repulsion = this.#repulsions.get(term.id);
    if (!repulsion) this.#repulsions.set(term.id, (repulsion = { term, pods: [] }));
    return repulsion;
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
