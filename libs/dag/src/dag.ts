import { abridged, GraphError } from "./errors.ts";
import { findCycle, topologicalOrder } from "./order.ts";

/** As for `Array.prototype.sort`. Vertices that tie stay in the order in which they were added. */
export type Compare<V> = (a: V, b: V) => number;
export type Visit<V> = (vertex: V) => unknown;

interface Links<V> {
  readonly dependencies: Set<V>;
  readonly dependents: Set<V>;
}

/**
 * A directed graph of any values, told apart by identity. An edge from A to B says that A depends
 * on B. No edit looks at the rest of the graph: its shape is checked when it is walked.
 */
export class Dag<V> {
  readonly #links = new Map<V, Links<V>>();
  readonly #compare: Compare<V>;

  /** `compare` orders the vertices that no edge orders. */
  constructor(compare: Compare<V> = () => 0) {
    this.#compare = compare;
  }

  get size(): number {
    return this.#links.size;
  }

  vertices(): V[] {
    return [...this.#links.keys()];
  }

  edges(): [from: V, to: V][] {
    return this.vertices().flatMap((from) =>
      this.dependenciesOf(from).map((to): [V, V] => [from, to]),
    );
  }

  has(vertex: V): boolean {
    return this.#links.has(vertex);
  }

  hasEdge(from: V, to: V): boolean {
    return this.#links.get(from)?.dependencies.has(to) ?? false;
  }

  dependenciesOf(vertex: V): V[] {
    return [...this.#linksOf(vertex).dependencies];
  }

  dependentsOf(vertex: V): V[] {
    return [...this.#linksOf(vertex).dependents];
  }

  add(vertex: V): void {
    if (!this.has(vertex))
      this.#links.set(vertex, { dependencies: new Set(), dependents: new Set() });
  }

  /** Removes a vertex with its edges, and says whether it was there. */
  remove(vertex: V): boolean {
    if (!this.has(vertex)) return false;
    for (const to of this.dependenciesOf(vertex)) this.disconnect(vertex, to);
    for (const from of this.dependentsOf(vertex)) this.disconnect(from, vertex);
    return this.#links.delete(vertex);
  }

  /** Makes `from` depend on `to`. Both must have been added. */
  connect(from: V, to: V): void {
    const [source, target] = [this.#linksOf(from), this.#linksOf(to)];
    source.dependencies.add(to);
    target.dependents.add(from);
  }

  disconnect(from: V, to: V): void {
    this.#links.get(from)?.dependencies.delete(to);
    this.#links.get(to)?.dependents.delete(from);
  }

  /** The one vertex that nothing depends on. Throws if there is none, or there are several. */
  findRoot(): V {
    const roots = this.vertices().filter((vertex) => this.#linksOf(vertex).dependents.size === 0);
    if (roots.length === 1) return roots[0] as V;
    if (roots.length > 1) {
      const names = abridged(roots.map(String), ", ");
      throw new GraphError("SEVERAL_ROOTS", `the graph has ${roots.length} roots: ${names}`);
    }
    refuseCycle(this);
    throw new GraphError("NO_ROOT", "the graph is empty, so it has no root");
  }

  /** Throws unless the graph has one root and no cycle. Every walk begins with this. */
  validate(): void {
    refuseCycle(this);
    this.findRoot();
  }

  /** The order of execution: each vertex after all that it depends on, and so the root last. */
  reverseOrder(compare = this.#compare): V[] {
    this.validate();
    return this.#order("dependents", compare);
  }

  /** Each vertex before all that it depends on, and so the root first. */
  forwardOrder(compare = this.#compare): V[] {
    this.validate();
    return this.#order("dependencies", compare);
  }

  /** Visits the vertices one at a time in `reverseOrder`, and stops at the first error. */
  async walkReverse(visit: Visit<V>, compare?: Compare<V>): Promise<void> {
    for (const vertex of this.reverseOrder(compare)) await visit(vertex);
  }

  /** Visits the vertices one at a time in `forwardOrder`, and stops at the first error. */
  async walkForward(visit: Visit<V>, compare?: Compare<V>): Promise<void> {
    for (const vertex of this.forwardOrder(compare)) await visit(vertex);
  }

  /** Visits by distance from the root. After an error it ends the level, and throws its last. */
  async walkBreadthFirst(visit: Visit<V>, compare = this.#compare): Promise<void> {
    this.validate();
    const seen = new Set<V>();
    for (let level = [this.findRoot()]; level.length > 0;) {
      const errors: unknown[] = [];
      for (const vertex of level) {
        try {
          await visit(vertex);
        } catch (error) {
          errors.push(error);
        }
      }
      if (errors.length > 0) throw errors.at(-1);
      const below = level.flatMap((vertex) =>
        this.has(vertex) ? this.dependenciesOf(vertex) : [],
      );
      level = below.filter((vertex) => !seen.has(vertex) && seen.add(vertex)).sort(compare);
    }
  }

  /** Adds another graph's vertices and edges, and makes the root depend on each new vertex. */
  merge(other: Dag<V>): void {
    const roots = this.size === 0 ? [] : [this.findRoot()];
    for (const vertex of other.vertices()) {
      if (this.has(vertex)) continue;
      this.add(vertex);
      for (const root of roots) this.connect(root, vertex);
    }
    for (const [from, to] of other.edges()) this.connect(from, to);
  }

  /** Whether the graphs have the same edges between vertices that `compare` cannot tell apart. */
  equals(other: Dag<V>, compare = this.#compare): boolean {
    if (this.size !== other.size) return false;
    refuseCycle(this);
    refuseCycle(other);
    const theirs = other.#order("dependencies", compare);
    const twins = new Map(
      this.#order("dependencies", compare).map((v, at) => [v, theirs[at] as V]),
    );
    return [...twins].every(([vertex, twin]) => {
      const dependencies = this.dependenciesOf(vertex);
      return (
        compare(vertex, twin) === 0 &&
        dependencies.length === other.dependenciesOf(twin).length &&
        dependencies.every((to) => other.hasEdge(twin, twins.get(to) as V))
      );
    });
  }

  /** An order in which each vertex comes before those that it has as `later`. */
  #order(later: keyof Links<V>, compare: Compare<V>): V[] {
    const sorted = this.vertices().sort(compare);
    // Filled in sorted order, so each list is sorted without another comparison.
    const earlier = new Map(sorted.map((vertex): [V, V[]] => [vertex, []]));
    for (const vertex of sorted) {
      for (const next of this.#linksOf(vertex)[later]) earlier.get(next)?.push(vertex);
    }
    return topologicalOrder(sorted, (vertex) => earlier.get(vertex) ?? []);
  }

  #linksOf(vertex: V): Links<V> {
    const links = this.#links.get(vertex);
    if (links) return links;
    throw new GraphError("UNKNOWN_VERTEX", `${String(vertex)} is not in the graph: add it first`);
  }
}

export function refuseCycle<V>(dag: Dag<V>): void {
  const cycle = findCycle(dag.vertices(), (vertex) => dag.dependenciesOf(vertex));
  if (!cycle) return;
  throw new GraphError("CYCLE", `the graph has a cycle: ${abridged(cycle.map(String), " -> ")}`);
}
