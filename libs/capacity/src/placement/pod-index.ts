import type { Cluster } from "../cluster.ts";
import { isFinished } from "../pod-class.ts";
import type { PodRecord } from "../records.ts";
import { labelOf, type Term } from "./terms.ts";

type PodsBy = Map<string, PodRecord[]>;

/** Finds the bound pods that a term might select, so that many terms cost little more than one. */
export class PodIndex {
  readonly #cluster: Cluster;
  #byNamespace: PodsBy | undefined;
  /** By namespace and label key, and then by the label's value. */
  readonly #byLabel = new Map<string, PodsBy>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** All that it selects, and perhaps others. */
  candidates({ selector, namespaces, namespaceSelector }: Term): PodRecord[] {
    if (!selector) return [];
    const byNamespace = (this.#byNamespace ??= groupBy(this.#cluster.pods.values(), namespaceOf));
    const wanted = selector.find((each) => each.operator === "in");
    return [...(namespaceSelector ? byNamespace.keys() : new Set(namespaces))].flatMap((name) => {
      const pods = byNamespace.get(name) ?? [];
      if (wanted?.operator !== "in") return pods;
      const id = `${name} ${wanted.key}`;
      const byValue =
        this.#byLabel.get(id) ?? groupBy(pods, (pod) => labelOf(pod.labels, wanted.key));
      this.#byLabel.set(id, byValue);
      return wanted.values.flatMap((value) => byValue.get(value) ?? []);
    });
  }
}

function namespaceOf(pod: PodRecord): string | undefined {
  return pod.nodeName === "" || isFinished(pod) ? undefined : pod.namespace;
}

function groupBy(pods: Iterable<PodRecord>, keyOf: (pod: PodRecord) => string | undefined): PodsBy {
  const groups: PodsBy = new Map();
  for (const pod of pods) {
    const key = keyOf(pod);
    if (key === undefined) continue;
    const group = groups.get(key);
    if (group) group.push(pod);
    else groups.set(key, [pod]);
  }
  return groups;
}
