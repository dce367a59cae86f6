import { describe, expect, test } from "vitest";
import { planNodeUpdate, resizePool } from "./changes.ts";
import { definePool } from "./define-pool.ts";
import { Snapshot } from "./snapshot.ts";
import { node, NOW_MS, pod, snapshotOf } from "./testing.ts";

const POOL_KEY = "scaler.titus.netflix.com/resource-pool";
const refusal = (reason) => expect.objectContaining({ name: "CapacityError", reason });

describe("fault 12: a resize", () => {
  const pool = definePool({ name: "p", size: 3, rules: { minSize: 2, maxSize: 10 } });
  const resize = (size, version) => resizePool(pool, size, { nowMs: NOW_MS, version });

  test.each([2, 10])("to %d gives a new pool and leaves the old", (size) => {
    expect(resize(size, pool.version)).toMatchObject({ size, requestedAtMs: NOW_MS });
    expect(pool.size).toBe(3);
  });

  test.each([
    [-5, "INVALID_SIZE"],
    [2.5, "INVALID_SIZE"],
    [NaN, "INVALID_SIZE"],
    [1, "SIZE_OUTSIDE_RULES"],
    [11, "SIZE_OUTSIDE_RULES"],
  ])("to %d is refused", (size, reason) => expect(() => resize(size)).toThrow(refusal(reason)));

  test("loses to one that came first", () => {
    const second = () => resizePool(resize(4), 5, { nowMs: NOW_MS, version: pool.version });
    expect(second).toThrow(refusal("VERSION_CONFLICT"));
  });
});

describe("a node update", () => {
  const evicting = {
    key: "old",
    value: "",
    effect: "NoExecute",
    timeAdded: "2026-01-01T00:00:00Z",
  };
  const manifest = node("n", { cpu: 8 }, { pool: "p", labels: { drop: "me" } });
  const take = () =>
    snapshotOf([
      { ...manifest, spec: { taints: [evicting] } },
      node("out", {}, { labels: { "node.titus.netflix.com/backend": "kubelet" } }),
      pod("a", { cpu: 1 }, { node: "n" }),
    ]);

  test("is a merge patch of what changed, bound to the version read", () => {
    const added = { key: "new", value: "", effect: "NoSchedule" };
    const { patch } = planNodeUpdate(take(), "n", (draft) => {
      delete draft.labels.drop;
      draft.annotations.note = "hello";
      draft.taints.push(added);
      draft.unschedulable = true;
    });
    expect(patch).toStrictEqual({
      metadata: { resourceVersion: "7", labels: { drop: null }, annotations: { note: "hello" } },
      spec: { taints: [evicting, added], unschedulable: true },
    });
    expect(planNodeUpdate(take(), "n", () => {}).patch).toBeUndefined();
  });

  test("fault 13: changes nothing until it is put, and then moves the node with its pods", () => {
    const { cluster } = take();
    const now = () => new Snapshot(cluster, { nowMs: NOW_MS });
    const poolAndClass = () => [now().poolOf(now().node("n")).name, now().classOf(now().node("n"))];
    const update = planNodeUpdate(now(), "n", (draft) => {
      draft.labels[POOL_KEY] = "q";
      draft.unschedulable = true;
    });
    expect(poolAndClass()).toEqual(["p", "active"]);
    cluster.put(update.node);
    expect(poolAndClass()).toEqual(["q", "cordoned"]);
    expect(now().pool("q").podsIn("scheduled")).toHaveLength(1);
    expect(() => planNodeUpdate(now(), "n", () => {}, { version: "7" })).toThrow(
      refusal("VERSION_CONFLICT"),
    );
  });

  test.each([
    ["gone", "NODE_NOT_FOUND"],
    ["out", "NODE_EXCLUDED"],
  ])("of %s is refused", (name, reason) => {
    expect(() => planNodeUpdate(take(), name, () => {})).toThrow(refusal(reason));
  });
});
