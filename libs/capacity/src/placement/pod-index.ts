import type { Labels, PodRecord } from "../records.ts";
import type { Alike, BoundPods } from "./bound-pods.ts";
import { labelOf, type Term } from "./terms.ts";

type ByValue = Map<string, Alike[]>;

/** Finds the bound pods that a term might select, so that many terms cost little more than one. */
export class PodIndex {
  readonly #bound: BoundPods;
  /** By namespace and label key. */
  readonly #byLabel = new Map<string, ByValue>();

  constructor(bound: BoundPods) {
    this.#bound = bound;
  }

  /** All that it selects, and perhaps others. */
  *candidates({ selector, namespaces, namespaceSelector }: Term): Iterable<PodRecord> {
    if (!selector) return;
    const { byLabels } = this.#bound;
    const wanted = selector.find((each) => each.operator === "in");
    for (const namespace of namespaceSelector ? byLabels.keys() : new Set(namespaces)) {
      const all = byLabels.get(namespace);
      if (!all) continue;
      const found =
        wanted?.operator === "in"
          ? wanted.values.flatMap(
              (value) => this.#byValue(namespace, wanted.key, all).get(value) ?? [],
            )
          : all.values();
      for (const alike of found) yield* alike instanceof Set ? alike : [alike];
    }
  }

  #byValue(namespace: string, key: string, all: ReadonlyMap<Labels, Alike>): ByValue {
    const id = `${namespace} ${key}`;
    let byValue = this.#byLabel.get(id);
    if (byValue) return byValue;
    this.#byLabel.set(id, (byValue = new Map<string, Alike[]>()));
    for (const [labels, alike] of all) {
      const value = labelOf(labels, key);
      if (value === undefined) continue;
      const others = byValue.get(value);
      if (others) others.push(alike);
      else byValue.set(value, [alike]);
    }
    return byValue;
  }
}
