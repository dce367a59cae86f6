import { describe, expect, test, vi } from "vitest";
import { Graph, keyOf, Vertex } from "./index.ts";
import { configMap, edgesOf } from "./testing.ts";

const [r, a, b] = ["r", "a", "b"].map((name) => configMap(name));
const refusal = (reason, words) =>
  expect.objectContaining({ reason, message: expect.stringContaining(words) });

function rooted() {
  const graph = new Graph();
  graph.root(undefined, r, "status");
  return graph;
}

test("each writer hangs a vertex under the root, with its action and objects", () => {
  const graph = rooted();
  for (const action of ["create", "delete", "noop"]) {
    const object = configMap(action);
    expect(graph[action](object)).toMatchObject({ action, object, previous: undefined });
  }
  for (const action of ["update", "patch", "status"]) {
    const [previous, object] = [configMap(action), configMap(action, { x: "1" })];
    expect(graph[action](previous, object)).toMatchObject({ action, object, previous });
  }
  expect(edgesOf(graph).join(" ")).toBe("r>create r>delete r>noop r>update r>patch r>status");
});

test("root overwrites a vertex, and can move to another", () => {
  const graph = rooted();
  graph.create(a);
  const object = configMap("a", { x: "1" });
  expect(graph.root(a, object, "patch")).toMatchObject({ action: "patch", object, previous: a });
  expect(edgesOf(graph)).toEqual(["a>r"]);
});

test("do always adds, and a lookup finds the deepest of a chain", () => {
  const graph = rooted();
  const last = graph.do(undefined, a, "create");
  const first = graph.do(undefined, a, "delete", { parent: last });
  expect(graph.find(a)).toBe(first);
  expect(graph.dag.reverseOrder().map(({ action }) => action)).toEqual([
    "delete",
    "create",
    "status",
  ]);
  graph.dag.remove(first);
  expect(graph.find(a)).toBe(last);
  expect(() => graph.do(undefined, b, "create", { parent: first })).toThrow(
    refusal("UNKNOWN_VERTEX", "parent"),
  );
});

test("isAction is false for what is absent, and undefined matches only an undecided vertex", () => {
  const graph = rooted();
  graph.dag.add(new Vertex({ object: a }));
  expect([graph.isAction(a, undefined), graph.isAction(r, "status")]).toEqual([true, true]);
  for (const [object, action] of [
    [a, "noop"],
    [r, undefined],
    [b, undefined],
    [null, "noop"],
  ]) {
    expect(graph.isAction(object, action)).toBe(false);
  }
});

test("findAll gives one type, every other, or all, the root included", () => {
  const graph = rooted();
  const namesake = { ...b, apiVersion: "example.com/v1" };
  graph.create(namesake);
  graph.create(a);
  expect(graph.findAll(a)).toEqual([a, r]);
  expect(graph.findAll(a, { except: true })).toEqual([namesake]);
  expect(graph.findAll()).toEqual([namesake, a, r]);
});

test("merge brings vertices that can be found, and dependencies that were unmet", () => {
  const [graph, other] = [rooted(), new Graph()];
  graph.create(b);
  other.create(a);
  other.dependOn(a, b);
  graph.merge(other);
  expect(graph.isAction(a, "create")).toBe(true);
  expect(edgesOf(graph)).toEqual(["r>b", "r>a", "a>b"]);
});

test("case 2: a null dependency is skipped, and a nameless object is refused", () => {
  const graph = new Graph();
  graph.create(a);
  graph.create(b);
  graph.dependOn(a, null, b, undefined);
  graph.dependOn(null, a);
  expect(edgesOf(graph)).toEqual(["a>b"]);
  expect(() => graph.create({ ...a, metadata: {} })).toThrow(
    refusal("INVALID_OBJECT", "no metadata.name"),
  );
  expect(() => graph.create({ metadata: a.metadata })).toThrow(
    refusal("INVALID_OBJECT", "apiVersion"),
  );
  expect(() => graph.create(null)).toThrow(refusal("INVALID_OBJECT", "missing"));
});

describe("upstream fault 1: building is linear", () => {
  function build(size) {
    const graph = rooted();
    for (let at = 0; at < size; at++) {
      const object = configMap(`c${at}`);
      graph.create(object);
      graph.patch(object, configMap(`c${at}`, { x: "1" }));
      if (at > 0) graph.dependOn(object, configMap(`c${at - 1}`));
    }
    return graph;
  }

  /** Counts the lookups in maps and sets, and the entries that iteration over them could reach. */
  function workOf(job) {
    let work = 0;
    const originals = [Map.prototype, Set.prototype].flatMap((owner) =>
      ["get", "has", "keys", "values", "entries", "forEach", Symbol.iterator]
        .filter((name) => name in owner)
        .map((name) => [owner, name, owner[name]]),
    );
    for (const [owner, name, original] of originals) {
      owner[name] = function (...args) {
        work += name === "get" || name === "has" ? 1 : this.size;
        return original.apply(this, args);
      };
    }
    try {
      job();
    } finally {
      for (const [owner, name, original] of originals) owner[name] = original;
    }
    return work;
  }

  test("ten times the vertices take ten times the work, to build, order and send", () => {
    const [small, large] = [300, 3000].map((size) =>
      workOf(() => {
        const graph = build(size);
        graph.dag.reverseOrder();
        graph.toRequest();
      }),
    );
    expect(large / small).toBeCloseTo(10, 0);
  });

  test("a chain of 100,000 fits", () => {
    const order = build(100_000).dag.reverseOrder();
    expect([order.length, order[0].key]).toEqual([100_001, "ConfigMap/shop/c0"]);
  });
});

test("upstream fault 3: writes before the root and lookups in a cycle work, and the cycle is named", () => {
  const graph = new Graph();
  graph.create(a);
  graph.do(undefined, b, "create");
  graph.root(undefined, r, "noop");
  expect(edgesOf(graph)).toEqual(["r>a", "r>b"]);
  graph.dependOn(a, b);
  graph.dependOn(b, a);
  expect(graph.isAction(a, "create")).toBe(true);
  const path = "create ConfigMap/shop/a -> create ConfigMap/shop/b -> create ConfigMap/shop/a";
  expect(() => graph.toRequest()).toThrow(refusal("CYCLE", path));
});

describe("upstream fault 4: repeated writes lose nothing", () => {
  const live = configMap("a", { keep: "1", drop: "1" });
  const withData = (data) => configMap("a", data);

  test("two changes to one object both count, and its edges stay", () => {
    const graph = rooted();
    graph.patch(live, withData({ keep: "1", x: "1" }));
    graph.create(b);
    graph.dependOn(a, b);
    const vertex = graph.update(live, withData({ ...live.data, y: "2" }));
    expect(vertex).toMatchObject({ action: "update", previous: live });
    expect(vertex.object).toEqual(withData({ keep: "1", x: "1", y: "2" }));
    expect(edgesOf(graph)).toContain("a>b");
  });

  test("create and then patch creates the patched object", () => {
    const graph = rooted();
    graph.create(withData({ x: "1" }));
    const vertex = graph.patch(withData({}), withData({ y: "2" }));
    expect(vertex).toMatchObject({ action: "create", object: withData({ x: "1", y: "2" }) });
  });

  test.each([[["update", "status"]], [["status", "update"]]])("%j writes both", (order) => {
    const graph = rooted();
    const objects = { update: withData({ x: "1" }), status: { ...live, status: { ok: true } } };
    for (const action of order) graph[action](live, objects[action]);
    expect([graph.isAction(a, "update"), graph.isAction(a, "status")]).toEqual([true, true]);
    expect(graph.toRequest().graph.vertices.slice(0, 2)).toMatchObject([
      {
        id: "ConfigMap/shop/a#update",
        action: "ACTION_UPDATE",
        json: JSON.stringify(objects.update),
        readyWhen: "true",
      },
      {
        id: "ConfigMap/shop/a",
        action: "ACTION_STATUS",
        json: JSON.stringify(objects.status),
        dependencies: ["ConfigMap/shop/a#update"],
      },
    ]);
  });

  test("replace, delete and noop supersede what came before", () => {
    const graph = rooted();
    graph.create(withData({ x: "1" }));
    graph.status(undefined, live);
    const object = withData({ y: "2" });
    expect(graph.patch(live, object, { replace: true })).toMatchObject({
      action: "patch",
      previous: live,
      status: undefined,
    });
    expect(graph.find(a).object).toBe(object);
    expect([graph.delete(live).action, graph.noop(live).action]).toEqual(["delete", "noop"]);
  });

  test("a write that could only be lost is refused", () => {
    const graph = rooted();
    graph.patch(live, withData({}));
    for (const [write, words] of [
      [() => graph.patch(live, live), "structuredClone"],
      [() => graph.patch(undefined, live), "needs the previous object"],
      [() => graph.update(b, live), "the previous object is ConfigMap/shop/b"],
      [() => graph.patch(live, withData({}), { subresource: "scale" }), "do()"],
    ]) {
      expect(write).toThrow(refusal("INVALID_WRITE", words));
    }
  });
});

test("upstream fault 5: a mistyped dependency fails the graph, and a late one does not", () => {
  const graph = rooted();
  graph.dependOn(a, b);
  graph.create(a);
  const missing = refusal("MISSING_DEPENDENCY", "ConfigMap/shop/b is not in the graph");
  expect(() => graph.toRequest()).toThrow(missing);
  expect(() => graph.dag.reverseOrder()).toThrow(missing);
  graph.noop(b);
  expect(graph.dag.reverseOrder().map(({ object }) => object)).toEqual([b, a, r]);
});

test("upstream fault 6: keys omit the version, and order and equality see groups, namespaces and edges", () => {
  const hpa = (version) => ({
    ...a,
    kind: "HorizontalPodAutoscaler",
    apiVersion: `autoscaling/${version}`,
  });
  expect(keyOf(hpa("v1"))).toBe(keyOf(hpa("v2")));

  const namesakes = [
    a,
    { ...a, apiVersion: "x.io/v1" },
    { ...a, metadata: { name: "a", namespace: "x" } },
  ];
  const [one, two] = [namesakes, namesakes.toReversed()].map((objects) => {
    const graph = rooted();
    for (const object of objects) graph.create(object);
    return graph;
  });
  expect(one.dag.reverseOrder()).toEqual(two.dag.reverseOrder());
  expect(one.equals(two)).toBe(true);
  two.dependOn(namesakes[1], a);
  expect(two.dag.forwardOrder()).toEqual(one.dag.forwardOrder());
  expect(one.equals(two)).toBe(false);
});

test("upstream fault 9: a deletion carries the UID", () => {
  const graph = new Graph();
  graph.delete({ ...a, metadata: { ...a.metadata, uid: "u1" } });
  expect(JSON.parse(graph.toRequest().graph.vertices[0].json).metadata.uid).toBe("u1");
});

test("upstream fault 11: every writer keeps its options, on a repeated write too", () => {
  const graph = new Graph();
  const clientOption = vi.fn();
  graph.noop(a, { clientOption });
  graph.delete(a, { propagation: "foreground", removeFinalizers: ["x.io/mine"] });
  graph.patch(b, configMap("b", { x: "1" }), { subresource: "scale", readyWhen: "self.ok" });
  expect(graph.find(a).options.clientOption).toBe(clientOption);
  expect(graph.toRequest().graph.vertices).toMatchObject([
    { propagation: "PROPAGATION_FOREGROUND", removeFinalizers: ["x.io/mine"] },
    { subresource: "scale", readyWhen: "self.ok", originalJson: JSON.stringify(b) },
  ]);
});

test("a request names the root, and keeps the writes to one object in order", () => {
  const graph = new Graph();
  graph.root(undefined, r, "update");
  graph.do(undefined, a, "delete");
  graph.do(undefined, a, "create");
  graph.create(b);
  graph.dependOn(b, a);
  expect(graph.toRequest({ name: "shop" })).toMatchObject({
    name: "shop",
    graph: {
      root: "ConfigMap/shop/r",
      vertices: [
        { id: "ConfigMap/shop/a", action: "ACTION_DELETE" },
        { id: "ConfigMap/shop/a#2", action: "ACTION_CREATE" },
        { id: "ConfigMap/shop/b", dependencies: ["ConfigMap/shop/a#2"], readyWhen: "" },
        { id: "ConfigMap/shop/r", dependencies: [], readyWhen: "true" },
      ],
    },
  });
  graph.do(undefined, b, undefined);
  expect(() => graph.toRequest()).toThrow(refusal("INVALID_WRITE", "b#2 has no action"));
});
