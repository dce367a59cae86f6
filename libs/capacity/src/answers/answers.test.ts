import * as api from "@paddock/api/capacity";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Cluster } from "../cluster.ts";
import { definePool } from "../define-pool.ts";
import { MINUTE_MS, node, NOW_MS, pod } from "../testing.ts";
import { answer, pageOf, staticView } from "./index.ts";

const CPU = { cpu: "8" };
const LISTS_GPU = { "scaler.titus.netflix.com/resource-pool": "gpu" };
const view = staticView(
  Cluster.of([
    node("a", CPU, { pool: "gpu", labels: { zone: "east" } }),
    node("b", CPU, { pool: "gpu", cordoned: true }),
    node("c", CPU, { pool: "gpu", labels: { "node.titus.netflix.com/backend": "kubelet" } }),
    node("d", CPU),
    node("bad", { cpu: "lots" }),
    pod("on-a", { cpu: "5" }, { node: "a", owner: "Job/one" }),
    pod("on-d", { cpu: "6" }, { node: "d" }),
    pod("done", { cpu: "1" }, { node: "a", phase: "Succeeded" }),
    pod("queued", { cpu: "7" }, { labels: LISTS_GPU, ageMs: MINUTE_MS }),
  ]),
  {
    nowMs: NOW_MS,
    pools: [definePool({ name: "gpu", shape: CPU, rules: { maxSize: 5 }, machineTypes: ["m"] })],
  },
);

/** Through the wire's encoding, which refuses what its types cannot hold. */
function ask(method, request = {}) {
  const { requestType, responseType } = api.CapacityServiceDefinition.methods[method];
  const response = answer[method](view, requestType.fromPartial(request));
  return responseType.decode(responseType.encode(response).finish());
}

const namesOf = (items) => items.map(({ name }) => name);

test("each level of detail adds to the last", () => {
  const at = (level) => ask("getPool", { name: "gpu", view: `POOL_VIEW_${level}` }).pool;
  const counts = { active: { nodes: 1 }, cordoned: { nodes: 1 }, excludedNodes: 1, queuedPods: 1 };
  expect(at("BASIC")).toMatchObject({
    origin: "ORIGIN_CONFIG",
    rules: { maxSize: 5 },
    status: counts,
  });
  expect([at("BASIC").shape, at("BASIC").status.active.free]).toEqual([undefined, {}]);
  expect(at("STANDARD")).toMatchObject({
    shape: { resources: CPU },
    machineTypes: [],
    status: { ...counts, active: { free: { cpu: "3" } }, total: { free: { cpu: "11" } } },
  });
  expect(at("FULL")).toMatchObject({ machineTypes: ["m"], coolDown: { seconds: 600 } });
  expect(at("UNSPECIFIED")).toEqual(at("FULL"));
});

test.each(["listReservations", "getReservationUsage"])(
  "%s refuses another list's token",
  (list) => {
    const { nextPageToken: pageToken } = pageOf(
      { pageSize: 1, pageToken: "" },
      { pool: "gpu" },
      ["a", "b"],
      String,
    );
    expect(() => ask(list, { pool: "gpu", pageToken })).toThrow("belongs to another filter");
  },
);

test("a malformed node is reported, and the rest are counted", () => {
  const { pools, freshness } = ask("listPools");
  expect([namesOf(pools), freshness.problemCount]).toEqual([["default", "gpu"], 1]);
  expect(ask("listProblems").problems).toEqual([
    { kind: "Node", name: "bad", message: expect.stringContaining("status.allocatable[cpu]") },
  ]);
});

test.each([
  [{}, ["a", "b", "c", "d"]],
  [{ pool: "gpu", classes: ["NODE_CLASS_CORDONED", "NODE_CLASS_EXCLUDED"] }, ["b", "c"]],
  [{ selector: "zone=east" }, ["a"]],
])("the nodes for %j", (request, names) => {
  expect(namesOf(ask("listNodes", request).nodes)).toEqual(names);
});

test.each([
  [{ pool: "gpu" }, ["done", "on-a", "queued"]],
  [{ node: "a", classes: ["POD_CLASS_SCHEDULED"] }, ["on-a"]],
  [{ classes: ["POD_CLASS_QUEUED_OLD"] }, ["queued"]],
  [{ classes: ["POD_CLASS_QUEUED_OLD"], youngThreshold: { seconds: 60 } }, []],
])("the pods for %j", (request, names) => {
  expect(namesOf(ask("listPods", request).pods)).toEqual(names);
});

test("a page of a fit has the whole count, and its own nodes", () => {
  const request = {
    manifestJson: JSON.stringify(pod("job", { cpu: "2" })),
    pool: "gpu",
    pageSize: 1,
  };
  const first = ask("fit", request);
  expect(first).toMatchObject({
    workload: "Pod/job",
    nodes: [{ node: "a", pool: "gpu", fits: 1 }],
  });
  expect(ask("fit", { ...request, pageToken: first.nextPageToken })).toMatchObject({
    fits: first.fits,
    nodes: [{ node: "b", obstacle: { reason: "CORDONED" } }],
  });
  expect(() => ask("fit", { ...request, pool: "", pageToken: first.nextPageToken })).toThrow(
    "another filter",
  );
});

test("a drain, a sizing and what is allocatable carry the model's figures", () => {
  expect(ask("simulateDrain", { nodes: ["a", "c", "d"] })).toMatchObject({
    fits: false,
    displacedCount: 2,
    shortfall: { cpu: "11" },
    unplaced: [{ pod: "default/on-a", limits: [{ reason: "CORDONED" }] }, { fromNode: "d" }],
    unownedPods: ["default/on-d"],
  });
  expect(ask("getSizing", { pool: "gpu" }).sizing).toMatchObject({ currentSize: 2, addNodes: 1 });
  const { free, nodes } = ask("getAllocatable", { pool: "gpu", minimum: { cpu: "4" } });
  expect([free, nodes]).toMatchObject([{}, [{ node: "a", free: { cpu: "3" } }]]);
  expect(ask("getStranded", { pool: "gpu" }).free.cpu).toBe("3");
});

test.each([
  ["getPool", { name: "absent" }, "POOL_NOT_FOUND"],
  ["simulateDrain", { nodes: ["absent"] }, "NODE_NOT_FOUND"],
  ["fit", { manifestJson: '{"kind":"Service"}' }, "INVALID_OBJECT"],
  ["fit", { manifestJson: "null" }, "INVALID_OBJECT"],
  ["getAllocatable", { pool: "gpu", minimum: { cpu: "x" } }, "INVALID_FIELD"],
])("%s refuses %j", (method, request, reason) => {
  expect(() => ask(method, request)).toThrow(expect.objectContaining({ reason }));
});

test("pages hold every item once, in order", () => {
  const keys = fc.uniqueArray(fc.string(), { maxLength: 60, size: "max" });
  const property = fc.property(keys, fc.integer({ min: 1, max: 6 }), (items, pageSize) => {
    const listed = [];
    let pageToken = "";
    do {
      const page = pageOf({ pageSize, pageToken }, "", items, (key) => key);
      listed.push(...page.items);
      pageToken = page.nextPageToken;
    } while (pageToken !== "");
    expect(listed).toEqual(items.toSorted());
  });
  fc.assert(property, { seed: 5, numRuns: 40 });
});
