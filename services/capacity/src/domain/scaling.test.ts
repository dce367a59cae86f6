import { definePool } from "@paddock/capacity-model";
import { TITUS_API_VERSION } from "@paddock/capacity-model/internal";
import { describe, expect, test } from "vitest";
import { Desk, MINUTE_MS, RETRY_MS, rules, TARGET } from "../testing/desk.ts";
import { NO_DEFINITIONS } from "./catalog.ts";
import { putClaims, releaseClaims } from "./claims.ts";
import { createPool, deletePool, updatePool } from "./definitions.ts";
import { machinesToRemove } from "./machines.ts";
import { refuse } from "./refusals.ts";
import * as resizing from "./resizing.ts";
import { blockerOf, planOf } from "./scaling.ts";
import { basisOf, recordReading } from "./sizes.ts";

const { advanceResize, autoScale, endResize, whyDropped } = resizing;

const sizingOf = ({ sizing }) => sizing.pools.find(({ pool }) => pool === "farm");
const blocker = ({ picture }) => blockerOf(picture, sizingOf(picture))?.reason;
const plan = ({ picture }) => planOf(picture, sizingOf(picture));
const request = (desk, size, etag = "") =>
  desk.decide((tx) => resizing.requestResize(tx, { name: "farm", size, etag }));

function open(desk) {
  desk.decide((tx) => autoScale(tx, ["farm"]));
  return desk.registry.openResize("farm");
}

function crowded(spec?) {
  const desk = Desk.withFarm(["a"], spec);
  desk.pod("running", "8", "a");
  desk.pod("waiting", "8");
  return desk;
}

describe("the service scales", () => {
  test.each([
    ["NO_TARGET", { target: undefined }],
    ["AUTO_SCALING_OFF", { rules: rules({ autoScaling: false }) }],
    ["AUTO_SCALING_OFF", { rules: undefined }],
    ["MAX_SIZE", { rules: rules({ maxSize: 1 }) }],
  ])("nothing that is blocked by %s", (reason, spec) => {
    const desk = crowded(spec);
    expect([blocker(desk), plan(desk)]).toEqual([reason, undefined]);
  });

  test("nothing while its view is stale", () => {
    const desk = crowded();
    desk.staleness = { message: "Pod: gone", sinceMs: 0 };
    expect([blocker(desk), open(desk)]).toEqual(["VIEW_STALE", undefined]);
  });

  test("once for one need", () => {
    const desk = crowded();
    const { id, from, to } = open(desk);
    expect([from, to, blocker(desk)]).toEqual([1, 2, "RESIZE_IN_PROGRESS"]);
    expect(open(desk).id).toBe(id);
    desk.decide((tx) => endResize(tx, id));
    expect([desk.farm.size, open(desk), desk.events()]).toEqual([
      2,
      undefined,
      ["pool.resized farm"],
    ]);
  });

  test("again after a failure, but not at once", () => {
    const desk = crowded();
    const { id } = open(desk);
    desk.decide((tx) => endResize(tx, id, refuse("TARGET_FAILED", "forbidden")));
    desk.nowMs += RETRY_MS - 1;
    expect([blocker(desk), desk.farm.size]).toEqual(["TARGET_FAILED", 1]);
    desk.nowMs += 1;
    expect(plan(desk)).toMatchObject({ to: 2 });
  });

  test("up at once after a shrink that failed", () => {
    const desk = Desk.withFarm(["a"]);
    const { id } = open(desk);
    desk.decide((tx) => endResize(tx, id, refuse("CANNOT_SHRINK", "in a rollout")));
    expect(blocker(desk)).toBe("CANNOT_SHRINK");
    for (const name of ["one", "two"]) desk.pod(name, "8");
    expect(plan(desk)).toMatchObject({ to: 2 });
  });

  test("a target that counts nodes by nodes, where a node is several shapes", () => {
    const desk = crowded({ shape: { resources: { cpu: "2" }, labels: {}, taints: [] } });
    expect([desk.farm.size, plan(desk).to]).toEqual([4, 2]);
    expect(request(desk, 6)).toMatchObject({ reason: "SIZE_OUTSIDE_RULES" });
    expect(request(desk, 8)).toMatchObject({ from: 1, to: 2 });
  });

  test("down only a target that can be told which node goes", () => {
    const desk = Desk.withFarm(["a"], { target: { ...TARGET, kind: "MachinePool" } });
    expect([blocker(desk), plan(desk)]).toEqual(["CANNOT_SHRINK", undefined]);
  });

  test("down only by nodes that have a Machine", () => {
    const desk = Desk.withFarm(["a", "b"]);
    desk.node("a", { metadata: { annotations: {} } });
    expect(plan(desk)).toMatchObject({ to: 1, nodes: [{ name: "b", uid: "b-uid" }] });
  });

  test("down to one node if the pool has no other way to know its shape", () => {
    expect(plan(Desk.withFarm(["a", "b"], { shape: undefined })).to).toBe(1);
    expect(plan(Desk.withFarm(["a", "b"])).to).toBe(0);
  });

  test("down only once the cool-down since an outside resize has passed", () => {
    const desk = Desk.withFarm(["a", "b"]);
    desk.read(3);
    desk.nowMs += 10 * MINUTE_MS - 1;
    expect(blocker(desk)).toBe("COOL_DOWN");
    desk.nowMs += 1;
    expect(plan(desk).nodes).toHaveLength(2);
  });
});

describe("a shrink under way is dropped", () => {
  function marked() {
    const desk = Desk.withFarm(["a"]);
    const { id } = open(desk);
    desk.node("a", { spec: { taints: [{ key: "paddock.dev/surplus", effect: "NoSchedule" }] } });
    desk.decide((tx) => advanceResize(tx, id, "marked"));
    return { desk, why: () => whyDropped(desk.picture, desk.registry.resizes.get(id), 0)?.reason };
  }

  test("if a pod comes to need its node", () => {
    const { desk, why } = marked();
    expect(why()).toBeUndefined();
    desk.pod("late", "1");
    expect(why()).toBe("NOT_ENOUGH_IDLE_NODES");
  });

  test("if the pool's definition changes or goes", () => {
    const { desk, why } = marked();
    desk.decide((tx) =>
      updatePool(tx, { name: "farm", etag: "" }, { rules: rules({ minSize: 1 }) }),
    );
    expect(why()).toBe("ETAG_MISMATCH");
    desk.decide((tx) => deletePool(tx, "farm", ""));
    expect(why()).toBe("ETAG_MISMATCH");
  });

  test("if it has stood still for over a minute", () => {
    const { desk, why } = marked();
    desk.nowMs += MINUTE_MS;
    expect(why()).toBeUndefined();
    desk.nowMs += 1;
    expect(why()).toBe("TARGET_FAILED");
  });

  test("for none of these once its write may be on its way", () => {
    const { desk, why } = marked();
    desk.decide((tx) => advanceResize(tx, "farm/1", "writing"));
    desk.pod("late", "1");
    desk.decide((tx) => updatePool(tx, { name: "farm", etag: "" }, { coolDownMs: 1 }));
    desk.nowMs += 2 * MINUTE_MS;
    expect(why()).toBeUndefined();
  });
});

describe("a requested resize", () => {
  test("gives up what has not joined, then broken nodes, then active ones", () => {
    const desk = Desk.withFarm(["a", "b", "c"]);
    desk.node("b", { cpu: "0" });
    desk.pod("busy", "1", "a");
    desk.read(4);
    const going = (size) => {
      const mark = desk.memory.mark();
      const outcome = request(desk, size);
      desk.memory.undo(mark);
      return outcome.nodes?.map(({ name }) => name) ?? outcome.reason;
    };
    expect([3, 2, 1, 0].map(going)).toEqual([[], ["b"], ["b", "c"], "NOT_ENOUGH_IDLE_NODES"]);
  });

  test.each([
    ["pinned", { pin: { node: "a", nodeUid: "", holder: "", ref: "" } }],
    ["drained", { drain: { node: "a", pool: "", allowPending: true, ref: "" } }],
  ])("does not let Titus choose among nodes of which one is %s", (_, subject) => {
    const target = { ...TARGET, apiVersion: TITUS_API_VERSION, kind: "ResourcePoolConfig" };
    const desk = Desk.withFarm(["a", "b"], { target });
    desk.decide((tx) => putClaims(tx, "owner", [{ name: "held", ...subject }]));
    expect(request(desk, 1)).toMatchObject({ reason: "CANNOT_SHRINK" });
    desk.decide((tx) => releaseClaims(tx, "owner", ["held"]));
    expect(request(desk, 1)).toMatchObject({ to: 1, nodes: [] });
  });

  test("waits for one that is under way", () => {
    const desk = Desk.withFarm(["a"]);
    request(desk, 2);
    expect(request(desk, 3)).toMatchObject({ reason: "RESIZE_IN_PROGRESS" });
  });

  test("is only recorded for a pool with no target, and changes its etag", () => {
    const desk = Desk.withFarm([], { target: undefined });
    const { version } = desk.farm;
    expect(request(desk, 2, version)).not.toHaveProperty("id");
    expect(desk.farm.size).toBe(2);
    expect(request(desk, 3, version)).toMatchObject({ reason: "ETAG_MISMATCH" });
  });

  test("needs a definition", () => {
    const desk = new Desk();
    desk.node("a");
    expect(request(desk, 2)).toMatchObject({ reason: "POOL_NOT_DEFINED" });
  });
});

test("a reading from before a resize cannot undo its record", () => {
  const desk = Desk.withFarm(["a"]);
  const basis = basisOf(desk.registry, "farm");
  const { id } = request(desk, 2);
  desk.decide((tx) => endResize(tx, id));
  desk.decide((tx) => recordReading(tx, "farm", basis, { size: 1 }));
  expect([desk.farm.size, desk.events()]).toEqual([2, ["pool.resized farm"]]);
});

test("another reading's failure asks for a retry, and only the call's own refuses it", () => {
  const desk = Desk.withFarm(["a"]);
  const read = (reading) =>
    desk.decide((tx) => recordReading(tx, "farm", basisOf(desk.registry, "farm"), reading));
  read({ problem: "no answer" });
  expect(request(desk, 2)).toMatchObject({ reason: "RESIZE_IN_PROGRESS" });
  const refused = { name: "farm", size: 2, etag: "", readRefused: true };
  expect(desk.decide((tx) => resizing.requestResize(tx, refused))).toMatchObject({
    reason: "TARGET_FAILED",
    message: "no answer",
  });
  read({ size: 1 });
  expect(request(desk, 2)).toMatchObject({ from: 1, to: 2 });
});

test("a new target's size is unknown until it is read", () => {
  const desk = crowded();
  const target = { ...TARGET, name: "other" };
  desk.decide((tx) => updatePool(tx, { name: "farm", etag: "" }, { target }));
  expect([desk.farm.size, blocker(desk)]).toEqual([undefined, "TARGET_UNREAD"]);
});

test("two pools never share a target, in whatever version they name it", () => {
  const desk = Desk.withFarm([]);
  const target = { ...TARGET, apiVersion: "cluster.x-k8s.io/v1beta1" };
  expect(desk.decide((tx) => createPool(tx, "twin", { target }))).toMatchObject({
    reason: "TARGET_IN_USE",
  });
  desk.config = { ...NO_DEFINITIONS, pools: [definePool({ name: "twin", target })] };
  expect(desk.farm.target).toBeUndefined();
  expect(desk.picture.catalog.problems).toMatchObject([{ kind: "Pool", name: "farm" }]);
});

describe("a MachineDeployment is left no choice", () => {
  const machines = (...nodes) =>
    nodes.map((node, at) => ({ name: `m${at}`, node, owner: "set-1" }));
  const rollout = [...machines("a"), { name: "new", node: "b", owner: "set-2" }];
  const doomed = [...machines("a"), { name: "x", node: "b", owner: "set-1", namedByOther: true }];

  test.each([
    ["names the idle node's machine", machines("a", "b"), 2, 1, ["b"], ["m1"]],
    ["adds machines with no node", machines("a", "", "b"), 3, 1, ["b"], ["m2", "m1"]],
    ["names none that do not exist yet", machines("a"), 3, 1, [], []],
    ["refuses in a rollout", rollout, 2, 1, ["a"], "rollout"],
    ["refuses while earlier machines remain", machines("a", "b", "c"), 2, 1, ["a"], "last size"],
    ["refuses while machines are missing", machines("a"), 2, 1, ["a"], "last size"],
    ["refuses if someone has named another machine", doomed, 2, 1, ["a"], "Machine x"],
    ["accepts a machine that someone has named too", doomed, 2, 1, ["b"], ["x"]],
    ["refuses another's node", machines("a", "b"), 2, 1, ["z"], "node z"],
    ["refuses if a busy node would go", machines("a", "b"), 2, 1, [], "too few"],
  ])("%s", (_, live, from, to, names, want) => {
    const nodes = names.map((name) => ({ name, uid: name }));
    expect(machinesToRemove({ target: TARGET, from, to, nodes }, live)).toMatchObject(
      typeof want === "string"
        ? { reason: "CANNOT_SHRINK", message: expect.stringContaining(want) }
        : want.map((name) => ({ name })),
    );
  });
});
