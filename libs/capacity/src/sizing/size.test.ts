import { formatVector, parseVector } from "@paddock/resources";
import { describe, expect, test } from "vitest";
import { definePool } from "../define-pool.ts";
import { whatIf } from "../placement/index.ts";
import { Dice } from "../placement/testing/random.ts";
import { avoiding, GPU, HOST, joining, listening } from "../placement/testing/specs.ts";
import { spreading, template, times, ZONE } from "../placement/testing/specs.ts";
import { daemonSet, MINUTE_MS, node, NOW_MS, pod, snapshotOf } from "../testing.ts";
import { sizePools } from "./index.ts";

const POOL_LABEL = "scaler.titus.netflix.com/resource-pool";
const TARGET = { apiVersion: "x/v1", kind: "Group", namespace: "default", name: "g" };
const cpus = (count) => ({ cpu: String(count) });
const vector = (list) => parseVector(list, "");
const member = (name, more = {}, size = cpus(8)) => node(name, size, { pool: "p", ...more });
const on = (name, more = {}) => ({ node: name, owner: "ReplicaSet/r", ...more });
const full = (name, more = {}) => [member(name, more), pod(`on-${name}`, cpus(8), on(name))];
const pending = (count, requests, options = {}) =>
  times(count, (at) => pod(`new-${at}`, requests, options));
const booting = (name) => member(name, { ageMs: MINUTE_MS, ready: false });
const said = (sizing) => Object.fromEntries(sizing.reasons.map((it) => [it.reason, it.message]));
const verdicts = (sizing) => Object.fromEntries(sizing.idleNodes.map((it) => [it.node, it.reason]));

/** Sizes the pool `p`, whose shape is 8 CPUs unless the definition says otherwise. */
function size(manifests, definition = {}, options = {}, catalog = {}) {
  const pools = [definePool({ name: "p", shape: cpus(8), ...definition })];
  const snapshot = snapshotOf(manifests.flat(), { pools, ...catalog });
  return sizePools(snapshot, options).pools.find(({ pool }) => pool === "p")!;
}

describe("reported problems", () => {
  test("small pending pods leave the only large gap to the large one", () => {
    const nodes = ["2", "1", "1"].map((gpus, at) =>
      member(`n${at}`, {}, { cpu: "8", [GPU]: gpus }),
    );
    const pods = ["1", "1", "2"].map((gpus, at) => pod(`p${at}`, { [GPU]: gpus }));
    const sizing = size([nodes, pods], { shape: { cpu: "8", [GPU]: "2" } });
    expect(sizing).toMatchObject({ addNodes: 0, unmet: [], removeNodes: [] });
  });

  test("no node is bought for a pod that DaemonSets leave no room for", () => {
    const sets = [daemonSet("logs", { cpu: "1500m" }), daemonSet("net", { cpu: "130m" })];
    const sizing = size([sets, pending(1, cpus(15))], { shape: cpus(16) });
    expect(sizing.addNodes).toBe(0);
    expect(formatVector(sizing.usablePerNode)).toEqual({ cpu: "14370m", pods: "108" });
    expect(sizing.unmet).toMatchObject([
      { ref: "default/new-0", message: expect.stringContaining("14370m cpu usable") },
    ]);
    expect(said(sizing).DAEMON_SETS).toContain("1630m cpu");
  });

  test("a DaemonSet that would not run in the pool costs nothing", () => {
    const sets = [
      daemonSet("selects", cpus(2), {
        nodeSelector: { other: "pool" },
        tolerations: [{ operator: "Exists" }],
      }),
      daemonSet("intolerant", cpus(2)),
    ];
    const pods = pending(1, cpus(15), {
      spec: { tolerations: [{ key: "x", operator: "Exists" }] },
    });
    const taints = [{ key: "x", effect: "NoSchedule" }];
    expect(size([sets, pods], { shape: cpus(16), taints }).addNodes).toBe(1);
  });

  test.each([
    [2, { addNodes: 0, recommended: 1 }, "BOOTING"],
    [16, { addNodes: 1, recommended: 2 }, "UNUSABLE_NODES"],
  ])("a node with no GPUs yet, at %i minutes", (minutes, want, reason) => {
    const young = member("a", { ageMs: minutes * MINUTE_MS }, { cpu: "8", [GPU]: "0" });
    const sizing = size([young, pending(1, { [GPU]: "1" })], { shape: { cpu: "8", [GPU]: "8" } });
    expect(sizing).toMatchObject(want);
    expect(said(sizing)).toHaveProperty(reason);
  });

  describe("nor is a second bought where the shape does not declare the GPUs", () => {
    const gpus = { cpu: "8", [GPU]: "8" };
    const fresh = (more = {}) => member("new", { ageMs: MINUTE_MS, ...more });
    const busy = (more = {}) => [member("a", more, gpus), pod("p", { [GPU]: "8" }, on("a"))];
    const waiting = pending(1, { [GPU]: "1" });
    const typed = (type) => ({ labels: { "node.kubernetes.io/instance-type": type } });

    test("but the machine type does", () => {
      const machineTypes = [{ name: "m", resources: vector(gpus), labels: {} }];
      const definition = { shape: undefined, machineTypes: ["m"] };
      expect(size([fresh(), waiting], definition, {}, { machineTypes }).addNodes).toBe(0);
    });

    test.each([
      ["its target's other nodes have them", { target: TARGET }, {}, {}, 0],
      ["nodes of its instance type have them", {}, typed("g"), typed("g"), 0],
      ["unless only unlike nodes have them", {}, typed("g"), typed("c"), 1],
      ["unless nothing says that the nodes are alike", {}, {}, {}, 1],
    ])("%s", (_, definition, old, young, addNodes) => {
      const cluster = [busy(old), fresh(young), waiting];
      expect(size(cluster, { shape: undefined, ...definition }).addNodes).toBe(addNodes);
    });
  });

  test.each([
    "node.kubernetes.io/network-unavailable",
    "node.cilium.io/agent-not-ready",
    "startup-taint.cluster-autoscaler.kubernetes.io/driver",
  ])("no second node is bought while the first is ready but tainted %s", (key) => {
    const fresh = member("new", { ageMs: MINUTE_MS, taints: [`${key}:NoSchedule`] });
    const waiting = pending(1, cpus(8));
    expect(size([full("a"), fresh, waiting]).addNodes).toBe(0);
    expect(size([fresh, waiting])).toMatchObject({ addNodes: 0, unmet: [] });
  });

  test("an empty pool grows for a custom resource, or names it", () => {
    const pods = pending(5, { cpu: "1", "example.com/fuse": "1" });
    expect(size(pods, { shape: { cpu: "8", "example.com/fuse": "2" } }).addNodes).toBe(3);
    const without = size(pods);
    expect(without.addNodes).toBe(0);
    expect(said(without).UNPLACEABLE).toContain("has no example.com/fuse");
  });

  test("headroom is bought once", () => {
    const nodes = times(5, (at) => full(`n${at}`)).flat();
    const headroom = { chunk: cpus(2), percent: 25 };
    const first = size(nodes, { headroom });
    expect(first).toMatchObject({ current: 5, addNodes: 2, recommended: 7 });
    expect(said(first).HEADROOM).toBe("5 chunks of headroom: add 2 nodes");
    for (const arrived of [
      [],
      [booting("x")],
      [booting("x"), member("y")],
      [member("x"), member("y")],
    ]) {
      const again = size([nodes, arrived], { headroom, size: 7 });
      expect(again).toMatchObject({ addNodes: 0, recommended: 7 });
    }
  });
});

describe("pending pods", () => {
  test("use free room before a new node", () => {
    const sizing = size([member("a"), pod("p", cpus(4), on("a")), pending(7, cpus(2))]);
    expect(sizing).toMatchObject({ current: 1, addNodes: 2, recommended: 3, needed: 3 });
    expect(said(sizing).PENDING_PODS).toBe("7 pending pods: add 2 nodes");
  });

  test("the nodes bought for random pods are enough at each stage of their arrival", () => {
    const shape = { cpu: "16", memory: "64Gi" };
    for (let seed = 1; seed <= 8; seed++) {
      const dice = new Dice(seed);
      const pods = dice.some(20, 60, (at) =>
        pod(`p${at}`, { cpu: `${1 + dice.below(9)}`, memory: `${1 + dice.below(40)}Gi` }),
      );
      const agent = daemonSet("d", { cpu: "500m" });
      const { addNodes } = size([pods, agent], { shape });
      for (const count of [0, dice.below(addNodes), addNodes]) {
        const nodes = times(count, (at) => member(`n${at}`, { ageMs: 1, ready: false }, shape));
        const again = size(
          [pods, agent, nodes],
          { shape },
          { replicas: new Map([["p", addNodes]]) },
        );
        expect(again.recommended, `seed ${seed}`).toBe(addNodes);
      }
    }
  });

  test("pods of opposite shapes share nodes", () => {
    const pods = times(40, (at) =>
      pod(`p${at}`, at < 20 ? { cpu: "6", memory: "2Gi" } : { cpu: "1", memory: "3Gi" }),
    ).concat(times(20, (at) => pod(`q${at}`, { cpu: "1", memory: "3Gi" })));
    expect(size(pods, { shape: { cpu: "8", memory: "8Gi" } }).addNodes).toBe(20);
  });

  test.each([
    ["anti-affinity", avoiding("web", HOST), 6],
    ["a host port", listening(80), 6],
    ["a spread over hosts, beside a full node", spreading("web", [HOST], { maxSkew: 2 }), 3],
    ["affinity for each other", joining("web", HOST), 1],
  ])("%s decides how many nodes they need", (_, spec, addNodes) => {
    const slotless = [
      member("a", {}, { cpu: "8" }),
      times(110, (at) => pod(`p${at}`, {}, on("a"))),
    ];
    const pods = pending(6, cpus(1), { labels: { app: "web" }, spec });
    expect(size([...slotless, pods])).toMatchObject({ addNodes, unmet: [] });
  });

  test("a DaemonSet's host port is taken on every new node", () => {
    const sizing = size([
      daemonSet("d", {}, listening(80)),
      pending(1, {}, { spec: listening(80) }),
    ]);
    expect(sizing).toMatchObject({ addNodes: 0, unmet: [{ obstacle: { reason: "HOST_PORT" } }] });
  });

  test("a pool that spans zones grows in each that a spread or a selector needs", () => {
    const nodes = ["a", "b", "c"].flatMap((zone) => full(zone, { labels: { [ZONE]: zone } }));
    const spread = pending(12, cpus(2), { labels: { app: "web" }, spec: spreading("web", [ZONE]) });
    expect(size([nodes, spread])).toMatchObject({ addNodes: 3, unmet: [] });
    const choosy = pending(1, cpus(1), { spec: { nodeSelector: { [ZONE]: "c" } } });
    expect(size([nodes, choosy]).addNodes).toBe(1);
    expect(size([nodes, choosy], { size: 4 }).addNodes).toBe(0);
  });

  test("a dump with no DaemonSets shows their cost by a node's own agents", () => {
    const agent = pod("agent", cpus(1), on("a", { owner: "DaemonSet/d" }));
    const cluster = [member("a"), agent, pod("p", cpus(7), on("a")), pending(2, cpus(4))];
    expect(size(cluster, { shape: undefined }).addNodes).toBe(2);
  });

  test("nodes that are smaller than their shape are not bought for a pod that they cannot hold", () => {
    const sizing = size([member("a", {}, { cpu: "7910m" }), pending(1, cpus(8))]);
    expect(said(sizing).UNPLACEABLE).toContain("7910m cpu usable");
    expect(sizing.addNodes).toBe(0);
  });

  test("gated and preemptible pods grow nothing, and a pod's volumes are named", () => {
    const volumes = [{ name: "v", persistentVolumeClaim: { claimName: "c" } }];
    const sizing = size([
      pod("gated", cpus(8), { spec: { schedulingGates: [{ name: "queue" }] } }),
      pod("cheap", cpus(8), { preemptible: true }),
      pod("disk", cpus(8), { spec: { volumes } }),
    ]);
    expect(sizing).toMatchObject({ addNodes: 1, unmodelled: [{ reason: "VOLUMES" }] });
    expect(sizing.reasons.filter(({ reason }) => reason === "IGNORED_PODS")).toHaveLength(2);
  });

  test("a pool with no shape and no node says so", () => {
    expect(said(size(pending(1, cpus(1)), { shape: undefined }))).toMatchObject({
      NO_SHAPE: expect.stringContaining("declare its shape"),
      UNPLACEABLE: "default/new-0 cannot grow p, whose shape is unknown",
    });
  });
});

describe("several pools", () => {
  const scaling = (maxSize) => ({ rules: { maxSize }, target: TARGET });
  const added = (manifests, ...definitions) => {
    const pools = definitions.map((each) => definePool({ shape: cpus(8), ...each }));
    const sizing = sizePools(snapshotOf(manifests, { pools }));
    return Object.fromEntries(sizing.pools.map((it) => [it.pool, it.addNodes]));
  };

  test("a pod grows one pool: one that scales, wastes no device and has room", () => {
    const gpu = { name: "b", shape: { cpu: "8", [GPU]: "1" }, ...scaling(9) };
    const pools = [{ name: "a" }, gpu, { name: "c", ...scaling(2) }];
    expect(added(pending(3, cpus(8)), ...pools)).toEqual({ a: 0, b: 1, c: 2 });
  });

  test("a pod that lists pools may use any, but grows only the first", () => {
    const pods = pending(3, cpus(8), { annotations: { [POOL_LABEL]: "b,a" } });
    const nodes = [node("a1", cpus(8), { pool: "a" }), node("c1", cpus(8), { pool: "c" })];
    expect(added([...pods, ...nodes], { name: "a" }, { name: "b" })).toEqual({ a: 0, b: 2, c: 0 });
  });

  test("a pod can select an empty pool by its platform's label", () => {
    const spec = { nodeSelector: { "cloud.google.com/gke-nodepool": "b" } };
    expect(added(pending(1, cpus(1), { spec }), { name: "a" }, { name: "b" })).toEqual({
      a: 0,
      b: 1,
    });
  });

  test("a pod that no pool suits is unclaimed, with each pool's reason", () => {
    const { unclaimed } = sizePools(
      snapshotOf([
        ...full("a"),
        pod("odd", {}, { spec: { nodeSelector: { disk: "ssd" } } }),
        pod("lost", {}, { labels: { [POOL_LABEL]: "nope" } }),
      ]),
    );
    expect(unclaimed.map(({ message }) => message)).toEqual([
      'there is no pool "nope"',
      "no pool's new node would suit it; p: lacks the label disk=ssd",
    ]);
  });
});

describe("demand and reservations", () => {
  const demand = (each, count, more = {}) => ({
    demand: [{ pool: "p", ref: "r", each, count, ...more }],
  });
  const groups = (count, name = "g") => ({
    groups: [{ name, pool: "p", resources: vector(cpus(4)), count }],
  });
  const inGroup = { labels: { "titus.netflix.com/capacity-group": "g" } };

  test("each piece needs one node, until the demand expires", () => {
    const each = { resources: vector(cpus(5)) };
    expect(size([], {}, demand(each, 3, { expiresAtMs: NOW_MS + 1 })).addNodes).toBe(3);
    expect(size([], {}, demand(each, 3, { expiresAtMs: NOW_MS })).addNodes).toBe(0);
    expect(size([], {}, demand({ pod: template(cpus(4)) }, 3)).addNodes).toBe(2);
  });

  test("whole nodes come from those that are idle and unpinned, booting or on order", () => {
    const leased = member("leased", { taints: ["paddock.dev/lease=x:NoSchedule"] });
    const nodes = [full("busy"), member("idle"), member("pinned"), leased, booting("new")];
    const options = { ...demand("node", 5), pinned: new Set(["pinned"]) };
    const sizing = size(nodes, { size: 6 }, options);
    expect(sizing.addNodes).toBe(2);
    expect(verdicts(sizing)).toEqual({ idle: "NEEDED", pinned: "HELD", leased: "HELD" });
  });

  test("an absurd demand is bounded", () => {
    const sizing = size([], { rules: { maxSize: 3 } }, demand("node", 2 ** 31));
    expect(sizing).toMatchObject({
      recommended: 3,
      needed: 10_000,
      unmet: [{ count: 2 ** 31 - 3 }],
    });
  });

  test("a reservation's own pods, running or pending, are not counted twice", () => {
    const running = [member("a"), pod("p", cpus(4), on("a", inGroup))];
    expect(size(running, {}, {}, groups(4)).addNodes).toBe(1);
    expect(size([running, pending(3, cpus(4), inGroup)], {}, {}, groups(4)).addNodes).toBe(1);
    expect(size([running, pending(3, cpus(4))], {}, {}, groups(4)).addNodes).toBe(3);
    expect(size([running, pending(3, cpus(4))], {}, {}, groups(4, "pbuffer")).addNodes).toBe(1);
  });

  test("the rest of a partly used instance stays reserved", () => {
    const cluster = [
      member("a"),
      pod("own", cpus(1), on("a", inGroup)),
      pod("other", cpus(5), on("a")),
    ];
    expect(size(cluster, {}, {}, groups(1)).addNodes).toBe(1);
  });

  test("preemptible pods may use reserved room and headroom", () => {
    const cluster = [member("a"), pod("cheap", cpus(8), on("a", { preemptible: true }))];
    const headroom = { chunk: cpus(4), chunks: 1, percent: 100 };
    expect(size(cluster, { headroom }, {}, groups(1)).addNodes).toBe(0);
  });

  test("headroom counts pending pods as if they ran", () => {
    expect(size(pending(2, cpus(8)), { headroom: { chunk: cpus(8), percent: 50 } }).addNodes).toBe(
      3,
    );
  });
});

describe("drains", () => {
  const cluster = [member("a"), pod("p", cpus(4), on("a")), member("old")].concat(
    times(2, (at) => pod(`q${at}`, cpus(4), on("old"))),
  );
  const outlook = (manifests, maxSize) => {
    const pools = [definePool({ name: "p", shape: cpus(8), rules: { maxSize } })];
    const drains = [
      { node: "old", admitted: false },
      { node: "gone", admitted: true },
    ];
    return sizePools(snapshotOf(manifests, { pools }), { drains });
  };

  test("the pool grows for what does not fit, and keeps that node", () => {
    const before = outlook(cluster, 3);
    expect(before.pools[0].addNodes).toBe(1);
    expect(before.drains).toEqual([{ node: "old", awaits: ["p"], unplaced: [] }]);
    const grown = [...cluster, member("new")];
    expect(whatIf(snapshotOf(grown), ["old"]).fits).toBe(true);
    const after = outlook(grown, 3);
    expect([after.drains[0].awaits, after.pools[0].recommended]).toEqual([[], 3]);
  });

  test("a pool that cannot grow names the pod", () => {
    expect(outlook(cluster, 2).drains[0].unplaced).toMatchObject([
      { pod: { name: "q1" }, message: "p may grow no further" },
    ]);
  });
});

describe("rules", () => {
  test("maxSize caps growth, and the answer says what it would take", () => {
    const sizing = size([full("a"), pending(4, cpus(8))], { rules: { maxSize: 3 } });
    expect(sizing).toMatchObject({ recommended: 3, needed: 5 });
    expect(sizing.unmet.map(({ ref, obstacle }) => [ref, obstacle])).toEqual([
      ["default/new-2", undefined],
      ["default/new-3", undefined],
    ]);
    expect(said(sizing).MAX_SIZE).toBe("the pool needs a size of 5, and its rules allow 3");
  });

  test.each([
    ["minSize", [], { minSize: 2 }, 2],
    ["minIdle", [full("a")], { minIdle: 2 }, 3],
    [
      "minIdle, with an idle node and a booting one",
      [member("a"), booting("b")],
      { minIdle: 2 },
      2,
    ],
    [
      "minIdle, beyond what pending pods take",
      [member("a"), pending(1, cpus(1))],
      { minIdle: 1 },
      2,
    ],
    ["the step", [pending(1, cpus(1))], { maxIdle: 3, minScaleUpStep: 3 }, 3],
    [
      "the step, within maxSize",
      [pending(1, cpus(1))],
      { maxIdle: 3, minScaleUpStep: 3, maxSize: 2 },
      2,
    ],
    ["the step, with no need to grow", [full("a")], { maxIdle: 3, minScaleUpStep: 3 }, 1],
  ])("%s", (_, cluster, rules, recommended) => {
    expect(size(cluster, { rules: { maxSize: 9, ...rules } }).recommended).toBe(recommended);
  });

  test("an idle node is idle whole, whatever its DaemonSets take", () => {
    const cluster = [member("a"), pod("agent", cpus(1), on("a", { owner: "DaemonSet/d" }))];
    expect(size(cluster, { rules: { maxSize: 9, minIdle: 1 } }).recommended).toBe(1);
  });

  test("a shape may be a part of a machine", () => {
    const machineTypes = [{ name: "m", resources: vector(cpus(32)), labels: {} }];
    const cluster = [member("a", {}, cpus(32)), pod("p", cpus(20), on("a")), pending(1, cpus(20))];
    const rules = { maxSize: 99, minIdle: 2, maxIdle: 9 };
    expect(size(cluster, { machineTypes: ["m"], rules }, {}, { machineTypes })).toMatchObject({
      shapesPerNode: 4,
      current: 4,
      addNodes: 1,
      recommended: 8,
    });
  });

  test("a leaving node is neither room nor on order, and a late one is reported", () => {
    const leaving = member("b", { taints: ["paddock.dev/surplus:NoSchedule"] });
    const cluster = [full("a"), leaving, pending(1, cpus(8))];
    expect(size(cluster, { size: 1 }).recommended).toBe(2);
    const late = size(cluster, { size: 2, requestedAtMs: NOW_MS - 16 * MINUTE_MS });
    expect([late.recommended, said(late).OVERDUE]).toEqual([2, expect.stringContaining("1 node")]);
  });
});

describe("shrinking", () => {
  const idle = ["a", "b", "c"].map((name) => member(name));

  test("only idle nodes go", () => {
    const sizing = size([
      idle,
      member("d", { cordoned: true }),
      pod("agent", cpus(1), on("a", { owner: "DaemonSet/d" })),
      pod("tiny", {}, on("b", { preemptible: true })),
      pod("unread", { cpu: "lots" }, on("c")),
    ]);
    expect(sizing).toMatchObject({ current: 4, recommended: 3, removeNodes: ["a"] });
    expect(verdicts(sizing)).toEqual({ a: "SURPLUS", c: "HELD", d: "HELD" });
  });

  test.each([
    ["MAX_IDLE", { rules: { maxSize: 9, maxIdle: 1 } }],
    ["MIN_SIZE", { rules: { maxSize: 9, minSize: 1 } }],
    ["NEEDED", { rules: { maxSize: 9, minIdle: 1 } }],
    ["NEEDED", { shape: undefined, target: TARGET }],
    ["NEEDED", { headroom: { chunk: cpus(1), chunks: 8 } }],
  ])("one stays as %s (%#)", (reason, definition) => {
    expect(verdicts(size(idle, definition))).toEqual({ a: reason, b: "SURPLUS", c: "SURPLUS" });
  });

  test("both cool-downs must have passed, and the longest idle goes first", () => {
    const minutes = { a: 10, b: 9.99, c: 30 };
    const options = { idleSinceMs: ({ name }) => NOW_MS - minutes[name] * MINUTE_MS };
    expect(size(idle, {}, options).removeNodes).toEqual(["c", "a"]);
    const resized = size(idle, { requestedAtMs: NOW_MS - 9 * MINUTE_MS }, options);
    expect(resized.removeNodes).toEqual([]);
    expect(resized.idleNodes[0].message).toBe("the pool was resized too recently: 60s to go");
  });

  test("a node that the rules would keep anyway is not said to be cooling down", () => {
    const sizing = size(idle, { rules: { maxSize: 9, minSize: 2 } }, { idleSinceMs: () => NOW_MS });
    expect(verdicts(sizing)).toEqual({ a: "MIN_SIZE", b: "MIN_SIZE", c: "COOL_DOWN" });
  });

  test("none goes while the pool grows, is already shrinking, or must keep it", () => {
    const small = member("small", {}, cpus(2));
    expect(size([small, pending(1, cpus(8))])).toMatchObject({ addNodes: 1, removeNodes: [] });
    expect(size(idle, { size: 2 }).removeNodes).toEqual([]);
    expect(size(idle, {}, { mustStay: () => "a drain is held" }).removeNodes).toEqual([]);
  });

  test("a pool over its maxSize gives up idle nodes that maxIdle would keep, and no others", () => {
    const sizing = size([full("x"), full("y"), member("a")], { rules: { maxSize: 1, maxIdle: 5 } });
    expect(sizing).toMatchObject({ recommended: 2, removeNodes: ["a"] });
    expect(said(sizing)).toHaveProperty("MAX_SIZE");
  });
});
