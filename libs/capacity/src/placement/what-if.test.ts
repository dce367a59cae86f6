import { formatVector } from "@paddock/resources";
import { describe, expect, test } from "vitest";
import { node, pod, snapshotOf } from "../testing.ts";
import { fit, stranded, whatIf } from "./index.ts";
import { Dice, randomCluster } from "./testing/random.ts";
import { avoiding, GPU, HOST, joining, listening, spreading, times } from "./testing/specs.ts";
import { ZONE } from "./testing/specs.ts";

const cpus = (count) => ({ cpu: String(count) });
const on = (name, more = {}) => ({ node: name, owner: "ReplicaSet/r", ...more });
const moves = (answer) => Object.fromEntries(answer.moves.map((it) => [it.pod.name, it.to]));

describe("whatIf", () => {
  test("small pods leave the only large gap to the large pod", () => {
    const gpus = (count) => ({ cpu: "8", [GPU]: count });
    const snapshot = snapshotOf([
      node("a", gpus("2")),
      node("b", gpus("1")),
      node("c", gpus("1")),
      node("old", gpus("4")),
      ...["1", "1", "2"].map((count, at) => pod(`p${at}`, { [GPU]: count }, on("old"))),
    ]);
    const answer = whatIf(snapshot, ["old"]);
    expect(answer.fits).toBe(true);
    expect(moves(answer)).toEqual({ p0: "b", p1: "c", p2: "a" });
  });

  test("a pod that can use one node has it before a larger pod that can use any", () => {
    const labels = { disk: "ssd" };
    const snapshot = snapshotOf([
      node("a", cpus(2), { labels }),
      node("b", cpus(2)),
      node("old", cpus(4)),
      pod("any", cpus(2), on("old")),
      pod("ssd", cpus(1), on("old", { spec: { nodeSelector: labels } })),
    ]);
    expect(moves(whatIf(snapshot, ["old"]))).toEqual({ any: "b", ssd: "a" });
  });

  test("gives the shortfall, and what stops each pod", () => {
    const snapshot = snapshotOf([
      node("a", cpus(3)),
      node("b", cpus(8), { cordoned: true }),
      node("old", cpus(8)),
      ...times(3, (at) => pod(`p${at}`, cpus(2), on("old"))),
    ]);
    const { fits, unplaced, shortfall } = whatIf(snapshot, ["old", "old"]);
    expect(fits).toBe(false);
    expect(formatVector(shortfall)).toEqual({ cpu: "4", pods: "2" });
    expect(unplaced.map((it) => it.pod.name)).toEqual(["p1", "p2"]);
    expect(unplaced[0].message).toBe("short of cpu (1 node); cordoned (1 node)");
  });

  test("moves no agent or terminating pod, and names the pods that would not come back", () => {
    const snapshot = snapshotOf([
      node("a", cpus(1)),
      node("old", cpus(8)),
      pod("agent", cpus(2), on("old", { owner: "DaemonSet/d" })),
      pod("going", cpus(2), on("old", { deleting: true })),
      pod("bare", cpus(1), { node: "old" }),
    ]);
    const answer = whatIf(snapshot, ["old"]);
    expect([answer.fits, moves(answer)]).toEqual([true, { bare: "a" }]);
    expect(answer.unowned.map(({ name }) => name)).toEqual(["bare"]);
    expect(whatIf(snapshot, ["old"], { excludeUnowned: true }).moves).toEqual([]);
  });

  test("a leaving node takes nothing, even from a pod that tolerates it", () => {
    const snapshot = snapshotOf([
      node("a", cpus(8), { taints: ["paddock.dev/surplus:NoSchedule"] }),
      node("old", cpus(8)),
      pod("p", cpus(1), on("old", { spec: { tolerations: [{ operator: "Exists" }] } })),
    ]);
    expect(whatIf(snapshot, ["old"]).unplaced[0].message).toBe("no other node remains for it");
  });

  test("admitted drains and pending pods take their room first, and preemptibles give way", () => {
    const snapshot = snapshotOf([
      node("a", cpus(4)),
      node("x", cpus(2)),
      node("y", cpus(2)),
      pod("px", cpus(2), on("x")),
      pod("py", cpus(2), on("y")),
      pod("pending", cpus(2)),
      pod("cheap", cpus(2), on("a", { preemptible: true })),
    ]);
    const fits = (options) => whatIf(snapshot, ["x"], options).fits;
    expect(fits({})).toBe(true);
    expect(fits({ admitted: ["y", "gone"] })).toBe(false);
    expect(fits({ afterPending: true })).toBe(false);
    expect(fits({ admitted: ["y"], excludePreemptibles: true })).toBe(true);
  });

  test("a pod does not repel its own replacement", () => {
    const labels = { [ZONE]: "a" };
    const snapshot = snapshotOf([
      node("a", cpus(1), { labels }),
      node("old", cpus(1), { labels }),
      pod("p", {}, on("old", { labels: { app: "db" }, spec: avoiding("db", ZONE) })),
    ]);
    expect(whatIf(snapshot, ["old"]).fits).toBe(true);
  });

  test.each([
    ["anti-affinity", avoiding("web", HOST), "a pod that it must avoid"],
    ["a host port", listening(80), "host port 80/TCP"],
    ["a spread, which still counts the drained node", spreading("web", [HOST]), "skew"],
  ])("displaced pods keep each other out by %s", (_, spec, why) => {
    const snapshot = snapshotOf([
      ...["a", "x", "y"].map((name) => node(name, cpus(8))),
      ...["x", "y"].map((name) => pod(name, {}, on(name, { labels: { app: "web" }, spec }))),
    ]);
    const answer = whatIf(snapshot, ["x", "y"]);
    expect(answer.moves).toHaveLength(1);
    expect(answer.unplaced[0].message).toContain(why);
  });

  test("a pod follows the pod that it must join", () => {
    const snapshot = snapshotOf([
      node("a", cpus(4)),
      node("old", cpus(4)),
      pod("cache", cpus(1), on("old", { spec: joining("web", HOST) })),
      pod("web", cpus(1), on("old", { labels: { app: "web" } })),
    ]);
    expect(moves(whatIf(snapshot, ["old"]))).toEqual({ cache: "a", web: "a" });
  });

  test("a pod with a bad constraint has no place, and the others do", () => {
    const snapshot = snapshotOf([
      node("a", cpus(4)),
      node("old", cpus(4)),
      pod("good", {}, on("old")),
      pod("bad", {}, on("old", { spec: avoiding("web", "") })),
    ]);
    const answer = whatIf(snapshot, ["old"]);
    expect(moves(answer)).toEqual({ good: "a" });
    expect(answer.unplaced[0].message).toMatch(/invalid: .*topologyKey: must not be empty/);
    expect(() => whatIf(snapshot, ["nope"])).toThrow('no node is named "nope"');
  });

  test("on random clusters, a pod is left over only if fit finds no room after the moves", () => {
    const seen = { moves: 0, unplaced: 0 };
    for (let seed = 1; seed <= 25; seed++) {
      const { nodes, pods } = randomCluster(new Dice(seed));
      const drained = nodes.slice(0, 4);
      const names = drained.map(({ metadata }) => metadata.name);
      const answer = whatIf(snapshotOf([...nodes, ...pods]), names);
      for (const { spec, status } of drained) {
        spec.taints.push({ key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" });
        status.allocatable.pods = "0";
      }
      const to = moves(answer);
      const moved = pods
        .map((it) => ({
          ...it,
          spec: { ...it.spec, nodeName: to[it.metadata.name] ?? it.spec.nodeName },
        }))
        .filter((it) => !names.includes(it.spec.nodeName));
      const after = snapshotOf([...nodes, ...moved]);
      for (const it of answer.unplaced) expect(fit(after, it.pod).fits, `seed ${seed}`).toBe(0);
      for (const { pod: it, to: name } of answer.moves) {
        const { used, allocatable } = after.node(name);
        for (const key of it.request.keys()) {
          expect(used.get(key), `seed ${seed}`).toBeLessThanOrEqual(allocatable.get(key)!);
        }
      }
      seen.moves += answer.moves.length;
      seen.unplaced += answer.unplaced.length;
    }
    expect(Math.min(seen.moves, seen.unplaced)).toBeGreaterThan(10);
  });
});

describe("stranded", () => {
  const strandedIn = (manifests) => stranded(snapshotOf(manifests).pool("default"));

  test("GPUs are stranded where the CPU that their pods need has run out", () => {
    const job = { cpu: "4", [GPU]: "1" };
    const answer = strandedIn([
      node("a", { cpu: "13", [GPU]: "8" }),
      node("b", { cpu: "32", [GPU]: "8" }),
      node("c", { cpu: "1", [GPU]: "8" }, { cordoned: true }),
      ...times(2, (at) => pod(`p${at}`, job, on("a"))),
    ]);
    expect(formatVector(answer.free)).toMatchObject({ cpu: "37", [GPU]: "14" });
    expect(formatVector(answer.stranded)).toEqual({ cpu: "1", [GPU]: "5" });
    expect(answer.nodes.map((it) => it.node)).toEqual(["a"]);
  });

  test("a smaller usual pod fills what a larger leaves, but a rare one or an agent does not", () => {
    const answer = strandedIn([
      node("full", cpus(0), { cordoned: true }),
      node("a", { cpu: "11500m", "ephemeral-storage": "1Ti" }),
      ...times(15, (at) => pod(`large${at}`, cpus(5), on("full"))),
      ...times(5, (at) => pod(`small${at}`, cpus(1), on("full"))),
      pod("rare", { cpu: "100m" }, on("full")),
      ...times(9, (at) => pod(`agent${at}`, { cpu: "100m" }, on("full", { owner: "DaemonSet/d" }))),
    ]);
    expect(answer.usual.map(({ pods }) => pods)).toEqual([15, 5]);
    expect(formatVector(answer.stranded)).toEqual({ cpu: "500m" });
  });

  test("running out of slots strands the rest", () => {
    const answer = strandedIn([node("a", { cpu: "8", pods: "1" }), pod("p", cpus(1), on("a"))]);
    expect(formatVector(answer.stranded)).toEqual({ cpu: "7" });
  });

  test("a pool with no pods strands nothing", () => {
    expect(strandedIn([node("a", { cpu: "8", [GPU]: "1" })]).nodes).toEqual([]);
  });
});
