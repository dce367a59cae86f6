import { formatVector } from "@paddock/resources";
import { describe, expect, test } from "vitest";
import { definePool } from "./define-pool.ts";
import { poolNameOf } from "./membership.ts";
import { Snapshot } from "./snapshot.ts";
import { MINUTE_MS, node, NOW_MS, pod, snapshotOf } from "./testing.ts";

const N = "node.titus.netflix.com/";
const POOL_KEY = "scaler.titus.netflix.com/resource-pool";
const GPU = "nvidia.com/gpu";
const names = (items) => items.map(({ name }) => name);
const poolOf = (manifests, definition = {}, options = {}) =>
  snapshotOf(manifests, { pools: [definePool({ name: "p", ...definition })], ...options }).pool(
    "p",
  );
const member = (name, allocatable, options = {}) =>
  node(name, allocatable, { pool: "p", ...options });

describe("pools", () => {
  test.each([
    POOL_KEY,
    "cloud.google.com/gke-nodepool",
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "kubernetes.azure.com/agentpool",
    "agentpool",
    "karpenter.sh/nodepool",
    "karpenter.sh/provisioner-name",
  ])("%s names one", (key) => {
    expect([poolNameOf({ [key]: "ci" }), poolNameOf({ [key]: "" })]).toEqual(["ci", "default"]);
  });

  test("each node is in one: by the first selector, else by label, else in default", () => {
    const pools = [
      definePool({ name: "gpu", selector: "gpu" }),
      definePool({ name: "east", selector: "zone=east" }),
      definePool({ name: "empty" }),
    ];
    const nodes = [
      node("both", {}, { pool: "ci", labels: { gpu: "t4", zone: "east" } }),
      node("labelled", {}, { pool: "ci" }),
      node("not-selected", {}, { pool: "east" }),
      node("bare", {}),
    ];
    const snapshot = snapshotOf(nodes, { pools });
    expect(snapshot.pools.map((pool) => [pool.name, pool.defined, names(pool.nodes)])).toEqual([
      ["ci", false, ["labelled"]],
      ["default", false, ["bare", "not-selected"]],
      ["east", true, []],
      ["empty", true, []],
      ["gpu", true, ["both"]],
    ]);
    expect(() => snapshot.pool("cl")).toThrow('no pool is named "cl": the pools are ci, default,');
    expect(() => snapshotOf([], { pools: [...pools, pools[0]] })).toThrow(
      'two pools are named "gpu"',
    );
  });

  test("an undeclared shape is the commonest node's, with what all nodes carry", () => {
    const common = {
      labels: { arch: "arm" },
      taints: ["ci=yes:NoSchedule", "node.kubernetes.io/disk-pressure:NoSchedule"],
    };
    const { shape } = poolOf([
      member("a", { cpu: 2 }, common),
      member(
        "b",
        { cpu: 8 },
        { labels: { arch: "arm", zone: "b" }, taints: [...common.taints, "own:NoSchedule"] },
      ),
      member("c", { cpu: "8000m" }, common),
    ]);
    expect({ ...shape, resources: formatVector(shape.resources) }).toEqual({
      resources: { cpu: "8", pods: "110" },
      labels: { arch: "arm", [POOL_KEY]: "p" },
      taints: [{ key: "ci", value: "yes", effect: "NoSchedule" }],
    });
  });

  test("an empty pool takes its shape from its machine type and its selector", () => {
    const machine = { name: "m5", resources: new Map([["cpu", 4000n]]), labels: { arch: "x86" } };
    const pool = poolOf(
      [],
      { selector: "team=a,zone in (x,y)", machineTypes: ["gone", "m5"] },
      { machineTypes: [machine] },
    );
    expect(pool.shape).toEqual({
      resources: machine.resources,
      labels: { arch: "x86", team: "a" },
      taints: [],
    });
  });
});

describe("node classes", () => {
  const young = { ageMs: 15 * MINUTE_MS };
  const old = { ageMs: 15 * MINUTE_MS + 1 };
  const classOf = (options, allocatable = { cpu: 8 }, definition = {}) => {
    const { snapshot } = poolOf([member("n", allocatable, options)], definition);
    return snapshot.classOf(snapshot.node("n"));
  };

  test.each([
    [
      { labels: { [`${N}backend`]: "kubelet" }, taints: [`${N}scaling-down:NoExecute`] },
      "excluded",
    ],
    [{ taints: [`${N}decommissioning:NoExecute`] }, "leaving"],
    [{ taints: ["taint.titus.netflix.com/evacuate:NoExecute"] }, "leaving"],
    [{ taints: ["taint.titus.netflix.com/evacuate:NoSchedule"] }, "active"],
    [{ taints: [`${N}scaling-down:PreferNoSchedule`] }, "leaving"],
    [{ labels: { [`${N}removable`]: "" } }, "leaving"],
    [{ taints: ["paddock.dev/surplus:NoSchedule"], cordoned: true }, "leaving"],
    [{ taints: ["ToBeDeletedByClusterAutoscaler=1:NoSchedule"] }, "leaving"],
    [{ taints: [`${N}uninitialized:NoSchedule`] }, "bootstrapping"],
    [{ ...young, taints: ["any:NoExecute"] }, "bootstrapping"],
    [{ ...old, taints: ["any:NoExecute"] }, "active"],
    [{ ...young, ready: false }, "bootstrapping"],
    [{ ...young, taints: ["node.cluster.x-k8s.io/uninitialized:NoSchedule"] }, "bootstrapping"],
    [young, "active"],
    [{ taints: [`${N}decommissioning:NoSchedule`] }, "active"],
    [{ taints: [`${N}decommissioning:PreferNoSchedule`] }, "active"],
  ])("%j is %s", (options, nodeClass) => expect(classOf(options)).toBe(nodeClass));

  test("a node with no CPU is booting, and later broken", () => {
    expect([classOf(young, {}), classOf(old, {})]).toEqual(["bootstrapping", "broken"]);
  });

  test("a pool may count kubelet backends, and expect a NoExecute taint", () => {
    const options = { ...young, labels: { [`${N}backend`]: "kubelet" }, taints: ["ci:NoExecute"] };
    const definition = {
      includeKubeletBackend: true,
      taints: [{ key: "ci", effect: "NoExecute" }],
    };
    expect(classOf(options, { cpu: 8 }, definition)).toBe("active");
  });

  test("case 7: a Ready node without its GPUs is booting at 2 minutes and broken at 16", () => {
    const at = (minutes) =>
      classOf({ ageMs: minutes * MINUTE_MS }, { cpu: 8 }, { shape: { cpu: 8, [GPU]: 8 } });
    expect([at(2), at(16)]).toEqual(["bootstrapping", "broken"]);
  });

  test("fault 9: cordoned and unreachable nodes are not active", () => {
    expect(classOf({ cordoned: true })).toBe("cordoned");
    expect(classOf({ cordoned: true, ready: false })).toBe("cordoned");
    expect(classOf({ ...old, ready: false })).toBe("broken");
    expect(classOf({ ...old, taints: ["node.kubernetes.io/unreachable:NoExecute"] })).toBe(
      "broken",
    );
  });

  test("fault 10: a node that is both uninitialized and scaling down is leaving everywhere", () => {
    const pool = poolOf([
      member(
        "both",
        { cpu: 1 },
        { taints: [`${N}uninitialized:NoExecute`, `${N}scaling-down:NoSchedule`] },
      ),
      member("new", { cpu: 1 }, { taints: [`${N}uninitialized:NoExecute`] }),
      member("plain", { cpu: 1 }),
      member("shut", { cpu: 1 }, { cordoned: true }),
    ]);
    expect(names(pool.nodesIn("leaving"))).toEqual(["both"]);
    expect(
      Object.entries(pool.byLifecycle()).map(([group, nodes]) => [group, ...names(nodes)]),
    ).toEqual([
      ["comingUp", "new"],
      ["schedulable", "plain"],
      ["unavailable", "shut"],
      ["comingDown", "both"],
    ]);
  });

  test("fault 15: time is an argument, and a change needs no reload of the rest", () => {
    const { cluster } = snapshotOf([node("n", { cpu: 1 }, { ageMs: 0, ready: false })]);
    const at = (minutes) =>
      new Snapshot(cluster, { nowMs: NOW_MS + minutes * MINUTE_MS }).classOf(
        cluster.nodes.get("n"),
      );
    expect([at(1), at(60), at(1)]).toEqual(["bootstrapping", "broken", "bootstrapping"]);
    cluster.apply(node("n", { cpu: 1 }));
    expect(at(60)).toBe("active");
  });
});

describe("capacity", () => {
  const vector = (cpu, memory, disk, network) => ({
    cpu: `${cpu}`,
    memory: `${memory}Mi`,
    "ephemeral-storage": `${disk}Mi`,
    "titus/network": `${network}M`,
  });
  const exactly = (list) => definePool({ name: "x", shape: list }).shape.resources;
  const machine = { ...vector(32, 128000, 400000, 10000), pods: 0 };
  const exampleB = () =>
    poolOf(
      [
        member("plain", machine),
        member("phased-out", machine, { taints: [`${N}decommissioning:NoSchedule`] }),
        member("uninitialized", machine, { taints: [`${N}uninitialized:NoExecute`] }),
        member("scaling-down", machine, { taints: [`${N}scaling-down:NoSchedule`] }),
      ],
      { shape: vector(8, 32000, 100000, 2500), size: 15 },
    );

  test("example B", () => {
    const pool = exampleB();
    expect(pool.totals("active").count).toBe(2);
    expect(exactly(pool.totals("active").allocatable)).toEqual(
      exactly(vector(64, 256000, 800000, 20000)),
    );
    expect(pool.totals("leaving").count).toBe(1);
    expect(pool.notActive).toEqual({
      capacity: exactly(vector(56, 224000, 700000, 17500)),
      shapes: 7,
    });
  });

  test("fault 8: a booting node is provisioned, even before it reports what it has", () => {
    expect(exampleB().notProvisioned).toEqual({
      capacity: exactly(vector(24, 96000, 300000, 7500)),
      shapes: 3,
    });
    const blank = (labels) => member("n", {}, { ageMs: 0, labels });
    const definition = { shape: { cpu: 8 }, size: 5 };
    expect(poolOf([blank({})], definition).notProvisioned.shapes).toBe(4);
    const machineTypes = [{ name: "big", resources: exactly({ cpu: 32 }), labels: {} }];
    const typed = blank({ "node.kubernetes.io/instance-type": "big" });
    expect(poolOf([typed], definition, { machineTypes }).notProvisioned.shapes).toBe(1);
  });

  test("fault 7: it takes ten shapes to cover (80, 0)", () => {
    const pool = poolOf([member("n", { cpu: 8, memory: "352000Mi" })], {
      shape: { cpu: 8, memory: "32000Mi" },
      size: 11,
    });
    expect(pool.notProvisioned).toEqual({ capacity: exactly({ cpu: 80 }), shapes: 10 });
  });

  test("a pool with no size, or with more than it asked for, lacks nothing", () => {
    for (const size of [undefined, 0]) {
      expect(poolOf([member("n", { cpu: 8 })], { size }).notProvisioned).toEqual({
        capacity: new Map(),
        shapes: 0,
      });
    }
  });

  test("case 2: GPUs on a cordoned node stay in the report", () => {
    const pool = poolOf([
      member("shut", { cpu: 8, [GPU]: 8 }, { cordoned: true }),
      member("open", { cpu: 8, [GPU]: 8 }),
      pod("a", { [GPU]: 6 }, { node: "shut" }),
      pod("b", { [GPU]: 2 }, { node: "open" }),
    ]);
    const figures = [pool.totals().used, pool.totals("active").free, pool.totals("cordoned").free];
    expect(figures.map((figure) => formatVector(figure)[GPU])).toEqual(["8", "6", "2"]);
  });

  test("an overcommitted node takes nothing from the others", () => {
    const pool = poolOf([
      member("a", { cpu: 2 }),
      member("b", { cpu: 2 }),
      pod("p", { cpu: 3 }, { node: "a" }),
    ]);
    expect(formatVector(pool.totals().free).cpu).toBe("2");
  });
});

describe("pods", () => {
  const listing = (pools) => ({ annotations: { [POOL_KEY]: pools } });
  const pool = () =>
    poolOf(
      [
        member("ours", { cpu: 8 }),
        member("excluded", { cpu: 8 }, { labels: { [`${N}backend`]: "kubelet" } }),
        node("theirs", { cpu: 8 }, { pool: "q" }),
        pod("unlabelled", {}, { node: "ours" }),
        pod("done", {}, { node: "ours", phase: "Succeeded" }),
        pod("on-excluded", {}, { node: "excluded", ...listing("p") }),
        pod("on-theirs", {}, { node: "theirs", ...listing("p,q") }),
        pod("old", {}, listing("q,p")),
        pod("young", {}, { ...listing("p"), ageMs: 10 }),
        pod("wants-gpu", { [GPU]: 1 }, listing("p")),
        pod("for-q", {}, listing("q")),
      ],
      {},
      { podYoungMs: 10 },
    );

  test("are a pool's if they are on its nodes, or wait and list it", () => {
    const classes = ["scheduled", "finished", "queuedOld", "queuedYoung"];
    expect(classes.map((podClass) => names(pool().podsIn(podClass)))).toEqual([
      ["unlabelled"],
      ["done"],
      ["old"],
      ["young"],
    ]);
    expect(names(pool().queued)).toEqual(["old", "young"]);
  });

  test("fault 11: those on other pools' nodes are not nodeless", () => {
    const { onNodes, elsewhere, unbound } = pool().byNode();
    expect(Array.from(onNodes, ([name, pods]) => [name, names(pods)])).toEqual([
      ["ours", ["unlabelled"]],
    ]);
    expect(names(elsewhere)).toEqual(["on-excluded", "on-theirs"]);
    expect(names(unbound)).toEqual(["old", "young", "wants-gpu", "for-q"]);
  });
});
