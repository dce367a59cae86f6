import { formatVector, parseVector } from "@paddock/resources";
import fc from "fast-check";
import { expect, test } from "vitest";
import { definePool } from "./define-pool.ts";
import { node, pod, snapshotOf } from "./testing.ts";

const group = (name, resources, count, pool = "p") => ({
  name,
  pool,
  resources: parseVector(resources, ""),
  count,
});
const GROUPS = [
  group("web", { cpu: 2 }, 4),
  group("pbuffer", { cpu: 4 }, 1),
  group("web", { cpu: 50 }, 1, "other"),
];
const NODES = [
  node("n", { cpu: 32, memory: 64 }, { pool: "p" }),
  node("shut", { cpu: 8 }, { pool: "p", cordoned: true }),
];
const running = (name, requests, capacityGroup = "", options = {}) =>
  pod(name, requests, {
    node: "n",
    labels: { "titus.netflix.com/capacity-group": capacityGroup },
    ...options,
  });

function charge(pods, { groups = GROUPS, size = 5, ...options } = {}) {
  const pools = [
    definePool({ name: "p", shape: { cpu: 10, memory: 20 }, size: size ?? undefined }),
  ];
  return snapshotOf([...NODES, ...pods], { pools, groups })
    .pool("p")
    .reservations(options);
}

/** Allocated, unallocated and over-allocated. */
const figures = ({ allocated, unallocated, overAllocation }, resource = "cpu") =>
  [allocated, unallocated, overAllocation].map((vector) =>
    Number(formatVector(vector)[resource] ?? 0),
  );

test("a pod is charged whole to its group, else the buffer, else what is elastic", () => {
  const { groups, buffer, elastic, trough } = charge([
    running("a", { cpu: 6 }, "web"),
    running("b", { cpu: 3 }, "web"),
    running("c", { cpu: 5 }, "web"),
    running("d", { cpu: 1 }, "web"),
    running("cheap", { cpu: 7 }, "web", { preemptible: true }),
    running("done", { cpu: 1 }, "web", { phase: "Failed" }),
    running("waiting", { cpu: 1 }, "web", { node: undefined }),
  ]);
  expect([...groups.keys()]).toEqual(["web"]);
  const web = groups.get("web");
  expect(figures(web)).toEqual([7, 1, 8]);
  expect([formatVector(web.inBuffer), formatVector(web.inElastic)]).toEqual([
    { cpu: "3" },
    { cpu: "5" },
  ]);
  expect(figures(buffer)).toEqual([3, 1, 0]);
  expect(figures(elastic)).toEqual([5, 33, 0]);
  expect(formatVector(trough)).toEqual({ cpu: "7" });
});

test("a pod must fit in every resource that a group names, and the others are elastic", () => {
  const pods = [running("a", { cpu: 1, memory: 10 }, "web")];
  const open = charge(pods, { groups: [group("web", { cpu: 2 }, 1)] });
  expect([figures(open.groups.get("web")), figures(open.elastic, "memory")]).toEqual([
    [1, 1, 0],
    [10, 90, 0],
  ]);
  const closed = charge(pods, { groups: [group("web", { cpu: 2, memory: 0 }, 1)] });
  expect(figures(closed.groups.get("web"))).toEqual([0, 2, 1]);
});

test("the variant counts only active nodes and their pods", () => {
  const pods = [running("a", { cpu: 2 }, "web", { node: "shut" })];
  expect(figures(charge(pods).groups.get("web"))).toEqual([2, 6, 0]);
  const { groups, elastic } = charge(pods, { activeOnly: true });
  expect([figures(groups.get("web")), figures(elastic)]).toEqual([
    [0, 8, 0],
    [0, 20, 0],
  ]);
});

test("a pool with no size has what its nodes have, and one that is too small overflows", () => {
  expect(figures(charge([], { size: null }).elastic)).toEqual([0, 28, 0]);
  expect(figures(charge([running("a", { cpu: 9 })], { size: 1 }).elastic)).toEqual([0, 0, 9]);
});

test("fault 14: a pod with no group, or an unknown one, is charged", () => {
  const { buffer, elastic } = charge([running("a", { cpu: 4 }), running("b", { cpu: 2 }, "gone")]);
  expect([figures(buffer)[0], figures(elastic)[0]]).toEqual([4, 2]);
});

test("fault 14: the oldest pod is charged first, in whatever order they came", () => {
  const pods = [5, 4, 3, 6].map((cpu, at) =>
    running(`p${9 - at}`, { cpu }, "web", { ageMs: 9000 - 1000 * at }),
  );
  fc.assert(
    fc.property(fc.shuffledSubarray(pods, { minLength: pods.length }), (shuffled) => {
      const { groups, buffer, elastic } = charge(shuffled);
      expect([groups.get("web"), buffer, elastic].map((usage) => figures(usage)[0])).toEqual([
        8, 4, 6,
      ]);
    }),
    { seed: 5, numRuns: 20 },
  );
});
