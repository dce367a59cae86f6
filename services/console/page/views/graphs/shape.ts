import type { Edge } from "@paddock/api/graph";

/** The part of a run that is drawn. Its nodes are the indexes of vertices and of stages. */
export interface Shape {
  readonly nodes: readonly number[];
  readonly edges: readonly Edge[];
}

/** Each node's neighbours on either side. */
export interface Links {
  readonly before: ReadonlyMap<number, readonly number[]>;
  readonly after: ReadonlyMap<number, readonly number[]>;
}

export function linksOf(edges: readonly Edge[]): Links {
  const [before, after] = [new Map<number, number[]>(), new Map<number, number[]>()];
  const add = (side: typeof before, node: number, other: number) =>
    side.get(node)?.push(other) ?? side.set(node, [other]);
  for (const { from, to } of edges) {
    add(before, to, from);
    add(after, from, to);
  }
  return { before, after };
}

/** The nodes that are fewest steps from `centre`. Of equals, what it runs after comes first. */
export function nearest({ before, after }: Links, centre: number, most: number): number[] {
  const found = new Set([centre]);
  // A set's iterator also visits what is added meanwhile.
  for (const node of found) {
    for (const other of [...(before.get(node) ?? []), ...(after.get(node) ?? [])]) {
      if (found.size < most) found.add(other);
    }
    if (found.size >= most) break;
  }
  return [...found].sort((a, b) => a - b);
}

/** The edges among `nodes`, less those that a longer path implies: they would only be clutter. */
export function shapeOf({ after }: Links, nodes: readonly number[]): Shape {
  const drawn = new Set(nodes);
  const nextOf = (node: number) => [...new Set(after.get(node))].filter((to) => drawn.has(to));
  const reachable = new Map<number, Set<number>>();
  const reach = (node: number): Set<number> => {
    const known = reachable.get(node) ?? new Set(nextOf(node).flatMap((to) => [to, ...reach(to)]));
    reachable.set(node, known);
    return known;
  };
  const edges = nodes.flatMap((from) => {
    const next = nextOf(from);
    return next.filter((to) => !next.some((via) => reach(via).has(to))).map((to) => ({ from, to }));
  });
  return { nodes, edges };
}
