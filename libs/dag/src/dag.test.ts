import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Dag } from "./dag.ts";

const byName = (a, b) => a.localeCompare(b);

/** From edges such as `r>a`, and lone vertices. */
function dagOf(text) {
  const dag = new Dag(byName);
  for (const [from, to] of text.split(" ").map((edge) => edge.split(">"))) {
    dag.add(from);
    if (!to) continue;
    dag.add(to);
    dag.connect(from, to);
  }
  return dag;
}

async function visited(dag, walk, failing = []) {
  const seen = [];
  const visit = async (vertex) => {
    seen.push(vertex);
    await Promise.resolve();
    if (failing.includes(vertex)) throw new Error(vertex);
  };
  const error = await dag[walk](visit).catch(({ message }) => message);
  return [seen.join(""), error];
}

test.each([
  ["walkReverse", [], "cabr", undefined],
  ["walkForward", [], "rabc", undefined],
  ["walkBreadthFirst", [], "rabc", undefined],
  ["walkReverse", ["a"], "ca", "a"],
  ["walkForward", ["a"], "ra", "a"],
])("%s, failing at %j, visits %s", async (walk, failing, order, error) => {
  expect(await visited(dagOf("r>c r>b r>a a>c"), walk, failing)).toEqual([order, error]);
});

test("a breadth-first walk ends the level, and throws its last error", async () => {
  const dag = dagOf("r>a r>b r>c a>d");
  expect(await visited(dag, "walkBreadthFirst", ["a", "b"])).toEqual(["rabc", "b"]);
});

test("repeated edges collapse, and a removed vertex takes its edges along", () => {
  const dag = dagOf("r>a r>a a>b r>b");
  expect(dag.edges()).toHaveLength(3);
  expect([dag.remove("a"), dag.remove("a")]).toEqual([true, false]);
  expect(dag.edges()).toEqual([["r", "b"]]);
  expect(dag.dependentsOf("b")).toEqual(["r"]);
  expect(() => dag.connect("r", "a")).toThrow("a is not in the graph");
});

test.each([
  ["r>a s>a", "SEVERAL_ROOTS", "2 roots: r, s"],
  ["r>a a>a", "CYCLE", "a -> a"],
  ["a>b b>a", "CYCLE", "a -> b -> a"],
  ["r>a a>b b>c c>a", "CYCLE", "a -> b -> c -> a"],
])("every walk refuses %s", async (text, reason, words) => {
  for (const walk of ["walkReverse", "walkForward", "walkBreadthFirst"]) {
    const refusal = { reason, message: expect.stringContaining(words) };
    await expect(dagOf(text)[walk](() => expect.unreachable())).rejects.toMatchObject(refusal);
  }
});

test("an empty graph has no root", () => {
  expect(() => new Dag().validate()).toThrow(expect.objectContaining({ reason: "NO_ROOT" }));
});

test("merge adds the other's edges, and hangs its vertices under the root", () => {
  const dag = dagOf("r>a");
  dag.merge(dagOf("s>t s>a u"));
  expect(dag.equals(dagOf("r>a r>s r>t r>u s>t s>a"))).toBe(true);
});

describe("on random graphs", () => {
  const names = "abcdefghij".split("");
  // Edges lead down a shuffled list, so that there is no cycle and names say nothing of the order.
  const edgeLists = fc
    .tuple(
      fc.shuffledSubarray(names, { minLength: 10 }),
      fc.array(fc.tuple(fc.nat(9), fc.nat(9)), { maxLength: 25 }),
    )
    .map(([ranked, pairs]) => {
      const inner = pairs.filter(([i, j]) => i < j).map(([i, j]) => [ranked[i], ranked[j]]);
      const tops = ranked.filter((name) => !inner.some(([, to]) => to === name));
      return [
        ...new Set([...inner, ...tops.map((name) => ["r", name])].map((edge) => edge.join(">"))),
      ];
    });
  const check = (holds) => fc.assert(fc.asyncProperty(edgeLists, holds), { seed: 4, numRuns: 200 });

  function byDefinition(dag, before) {
    const order = [];
    const emit = (vertex) => {
      if (order.includes(vertex)) return;
      dag[before](vertex).sort(byName).forEach(emit);
      order.push(vertex);
    };
    dag.vertices().sort(byName).forEach(emit);
    return order;
  }

  test("the orders respect every edge, and are those of the recursive definition", () =>
    check(async (edges) => {
      const dag = dagOf(edges.join(" "));
      const [reverse, forward] = [dag.reverseOrder(), dag.forwardOrder()];
      for (const [from, to] of dag.edges()) {
        expect(reverse.indexOf(to)).toBeLessThan(reverse.indexOf(from));
        expect(forward.indexOf(from)).toBeLessThan(forward.indexOf(to));
      }
      expect(reverse).toEqual(byDefinition(dag, "dependenciesOf"));
      expect(forward).toEqual(byDefinition(dag, "dependentsOf"));
    }));

  test("a breadth-first walk visits each vertex once, by distance from the root", () =>
    check(async (edges) => {
      const dag = dagOf(edges.join(" "));
      const distance = (v) => (v === "r" ? 0 : 1 + Math.min(...dag.dependentsOf(v).map(distance)));
      const expected = dag.vertices().sort((a, b) => distance(a) - distance(b) || byName(a, b));
      expect(await visited(dag, "walkBreadthFirst")).toEqual([expected.join(""), undefined]);
    }));

  test("equality ignores the order of building, and notices any missing edge", () =>
    check(async (edges) => {
      const dag = dagOf(edges.join(" "));
      expect(dag.equals(dagOf(edges.toReversed().join(" ")))).toBe(true);
      for (const edge of dag.edges()) {
        const other = dagOf(edges.join(" "));
        other.disconnect(...edge);
        expect([dag.equals(other), other.equals(dag)]).toEqual([false, false]);
      }
    }));
});
