import fc from "fast-check";
import { expect, test } from "vitest";
import { configMap, valid } from "../testing/objects.ts";
import { actionSteps, orderGraph, readVertices } from "./graph.ts";
import { Node } from "./plan.ts";
import { isRefused } from "./refusals.ts";
import { Schedule } from "./schedule.ts";

function vertex(id, dependencies = [], rest = {}) {
  const json = JSON.stringify(configMap(id));
  return { id, action: "CREATE", json, originalJson: "", subresource: "", dependencies, ...rest };
}

function plan(vertices, root = "") {
  const read = readVertices(vertices, root);
  return isRefused(read) ? read : orderGraph(actionSteps(read), root);
}

function start(nodes) {
  const running = new Map();
  const skipped = new Map();
  const blockers = new Map();
  const schedule = new Schedule(nodes, {
    run: (node, { id }) => running.set(id, node),
    skip: ({ id }, cause) => skipped.set(id, cause),
    block: ({ id }, { ref }) => blockers.set(id, ref),
  });
  schedule.start();
  const end = (id, succeeded = true) => {
    const node = running.get(id);
    running.delete(id);
    schedule.ended(node, succeeded);
  };
  return { schedule, running, skipped, blockers, end };
}

test.each([
  ["a cycle", [vertex("a", ["b"]), vertex("b", ["a"])], "", "DEPENDENCY_CYCLE", "a -> b -> a"],
  ["a self-edge", [vertex("a", ["a"])], "a", "DEPENDENCY_CYCLE", "a -> a"],
  [
    "an edge to the root",
    [vertex("r"), vertex("a", ["r"])],
    "r",
    "DEPENDENCY_CYCLE",
    "r -> a -> r",
  ],
  ["an id twice", [vertex("a"), vertex("a")], "", "DUPLICATE_OBJECT", "also at object 1"],
  ["a mistyped dependency", [vertex("a", ["B"])], "", "MISSING_DEPENDENCY", 'depends on "B"'],
  ["a mistyped root", [vertex("a")], "b", "MISSING_DEPENDENCY", 'the root, "b"'],
  ["a patch of nothing", [vertex("a", [], { action: "PATCH" })], "", "INVALID_OBJECT", "original"],
])("a graph with %s is refused", (_, vertices, root, reason, words) => {
  expect(plan(vertices, root)).toMatchObject({ reason, message: expect.stringContaining(words) });
});

test("the root goes last, and forces no wait", () => {
  const nodes = valid(plan([vertex("root", ["a"]), vertex("a"), vertex("b")], "root"));
  const { running, blockers, end } = start(nodes);
  expect([...running.keys()]).toEqual(["a", "b"]);
  end("a");
  expect(blockers.get("root")).toBe("vertex/b");
  end("b");
  expect([...running.keys()]).toEqual(["root"]);
  expect(nodes.some(({ awaited }) => awaited)).toBe(false);
});

test("two writes to one object go one at a time", () => {
  const { running, end } = start(valid(plan([vertex("a"), { ...vertex("a"), id: "again" }])));
  expect([...running.keys()]).toEqual(["a"]);
  end("a");
  expect([...running.keys()]).toEqual(["again"]);
});

test("what needs only a write is not held back by a later failure", () => {
  const [written, other, user] = ["written", "other", "user"].map((id) => new Node({ id }));
  user.after.push(written, other);
  const { schedule, running, skipped, end } = start([written, other, user]);
  schedule.written(written);
  end("written", false);
  end("other");
  expect([...running.keys(), ...skipped.keys()]).toEqual(["user"]);
  expect(skipped.size).toBe(0);
});

test("a failure at the foot of 20,000 vertices skips them all, and their cycle is shown briefly", () => {
  const chain = Array.from({ length: 20_000 }, (_, n) => vertex(`v${n}`, n ? [`v${n - 1}`] : []));
  const { skipped, end } = start(valid(plan(chain)));
  end("v0", false);
  expect([skipped.size, skipped.get("v19999")]).toEqual([19_999, "v0"]);
  expect(plan([vertex("v0", ["v999"]), ...chain.slice(1, 1000)]).message).toMatch(
    /v0 -> v999 .* -> \(991 more\) -> .* v1 -> v0$/,
  );
});

test("on random graphs, all that can run does, in order, and a failure skips only its dependants", () => {
  const entry = fc.record({
    needs: fc.array(fc.nat(), { maxLength: 3 }),
    fails: fc.constantFrom(false, false, false, false, true),
    runAfterFailure: fc.constantFrom(false, false, false, true),
    pick: fc.nat(),
  });
  const property = fc.property(fc.array(entry, { maxLength: 40, size: "max" }), (entries) => {
    const vertices = entries.map(({ needs, ...rest }, n) =>
      vertex(`v${n}`, n === 0 ? [] : needs.map((each) => `v${each % n}`), rest),
    );
    const doomed = new Set();
    const bad = new Set();
    for (const { id, dependencies, fails, runAfterFailure } of vertices) {
      if (!runAfterFailure && dependencies.some((each) => bad.has(each))) doomed.add(id);
      if (fails || doomed.has(id)) bad.add(id);
    }

    const { running, skipped, blockers, end } = start(valid(plan(vertices.toReversed())));
    const ran = new Set();
    const over = (id) => ran.has(id) || skipped.has(id);
    while (running.size > 0) {
      for (const { id, dependencies } of vertices.filter((each) => !over(each.id))) {
        expect(running.has(id)).toBe(dependencies.every(over));
        if (!running.has(id))
          expect(blockers.get(id)).toBe(`vertex/${dependencies.find((d) => !over(d))}`);
      }
      const { step } = [...running.values()][entries[ran.size].pick % running.size];
      ran.add(step.id);
      end(step.id, !step.fails);
    }
    expect(new Set(skipped.keys())).toEqual(doomed);
    expect(ran.size + skipped.size).toBe(vertices.length);
    for (const cause of skipped.values()) expect(ran.has(cause) && bad.has(cause)).toBe(true);
  });
  fc.assert(property, { seed: 4, numRuns: 100 });
});
