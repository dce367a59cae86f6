import fc from "fast-check";
import { expect, test } from "vitest";
import { findCycle, topologicalOrder } from "./order.ts";

const SIZE = 100_000;
const range = (length) => Array.from({ length }, (_, at) => at);

test("orders a chain of 100,000, asking about each vertex once", () => {
  let asked = 0;
  const next = (at) => (asked++, at + 1 < SIZE ? [at + 1] : []);
  expect(topologicalOrder(range(SIZE), next)).toEqual(range(SIZE).reverse());
  expect(asked).toBe(SIZE);
});

test("finds a cycle of 100,000", () => {
  expect(findCycle(range(SIZE), (at) => [(at + 1) % SIZE])).toEqual([...range(SIZE), 0]);
});

test("a cycle's path leaves out the way into it", () => {
  const edges = { a: ["b"], b: ["c"], c: ["b"] };
  expect(findCycle(["a"], (vertex) => edges[vertex])).toEqual(["b", "c", "b"]);
  expect(() => topologicalOrder(["a"], (vertex) => edges[vertex])).toThrow("cycle");
});

test("any graph has either a true cycle or a true order", () => {
  const graphs = fc.array(fc.array(fc.nat(7), { maxLength: 2 }), { minLength: 8, maxLength: 8 });
  const sparse = fc
    .tuple(graphs, fc.nat(7))
    .map(([edges, at]) => edges.map((to, from) => (from > at ? [] : to)));
  const seen = new Set();
  const holds = (edges) => {
    const cycle = findCycle(range(8), (from) => edges[from]);
    seen.add(Boolean(cycle));
    if (cycle) {
      expect(cycle.at(-1)).toBe(cycle[0]);
      expect(cycle.length).toBeGreaterThan(1);
      cycle.slice(1).forEach((to, at) => expect(edges[cycle[at]]).toContain(to));
      return;
    }
    const order = topologicalOrder(range(8), (from) => edges[from]);
    expect(order.toSorted((a, b) => a - b)).toEqual(range(8));
    order.forEach((from, at) =>
      expect(order.slice(0, at)).toEqual(expect.arrayContaining(edges[from])),
    );
  };
  fc.assert(fc.property(sparse, holds), { seed: 1, numRuns: 300 });
  expect(seen.size).toBe(2);
});
