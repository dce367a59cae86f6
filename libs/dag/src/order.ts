/** What a vertex depends on. Vertices are told apart as the keys of a Map are. */
export type DependenciesOf<V> = (vertex: V) => Iterable<V>;

/**
 * A cycle, as a path on which each vertex depends on the next and which ends where it began:
 * `[a, b, a]`. Undefined if there is none.
 */
export function findCycle<V>(
  vertices: Iterable<V>,
  dependenciesOf: DependenciesOf<V>,
): V[] | undefined {
  return depthFirst(vertices, dependenciesOf).cycle;
}

/**
 * The vertices and all that they depend on, each after its dependencies and otherwise in the order
 * given. Throws on a cycle: ask `findCycle` first wherever the input may have one.
 */
export function topologicalOrder<V>(vertices: Iterable<V>, dependenciesOf: DependenciesOf<V>): V[] {
  const { order, cycle } = depthFirst(vertices, dependenciesOf);
  if (cycle) throw new Error("a graph with a cycle has no topological order");
  return order;
}

/** Keeps its own stack, since a chain can be far deeper than the call stack. */
function depthFirst<V>(
  vertices: Iterable<V>,
  dependenciesOf: DependenciesOf<V>,
): { order: V[]; cycle?: V[] } {
  const order: V[] = [];
  const states = new Map<V, "on the path" | "done">();
  const path: { vertex: V; rest: Iterator<V> }[] = [];
  const enter = (vertex: V): void => {
    states.set(vertex, "on the path");
    path.push({ vertex, rest: dependenciesOf(vertex)[Symbol.iterator]() });
  };

  for (const start of vertices) {
    if (!states.has(start)) enter(start);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const next = step.rest.next();
      if (next.done) {
        path.pop();
        states.set(step.vertex, "done");
        order.push(step.vertex);
        continue;
      }
      const state = states.get(next.value);
      if (state === undefined) enter(next.value);
      else if (state === "on the path") {
        const trail = path.map(({ vertex }) => vertex);
        return { order, cycle: [...trail.slice(trail.indexOf(next.value)), next.value] };
      }
    }
  }
  return { order };
}
