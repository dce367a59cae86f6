import { expect, test } from "vitest";
import { Desk, MINUTE_MS } from "../testing/desk.ts";
import { putClaims } from "./claims.ts";
import { LEASE_TAINT, mistaintedNodes, TAINTED_BY } from "./pins.ts";
import { beginRecovery, endRecovery } from "./recovery.ts";
import { autoScale, requestResize } from "./resizing.ts";
import { blockerOf } from "./scaling.ts";

const taintedFor = (value) => ({ taints: [{ key: LEASE_TAINT, value, effect: "NoSchedule" }] });
const restore = (desk) => desk.decide((tx) => beginRecovery(tx, 1));
const resize = (desk, size) =>
  desk.decide((tx) => requestResize(tx, { name: "farm", size, etag: "" }));
const scale = (desk) => {
  desk.decide((tx) => autoScale(tx, ["farm"]));
  return desk.registry.openResize("farm")?.to;
};

test("the backup's shrink is given up, and none starts until the recovery ends", () => {
  const desk = Desk.withFarm(["a", "b"]);
  expect(scale(desk)).toBe(0);
  restore(desk);
  desk.nowMs += 60 * MINUTE_MS;
  expect(scale(desk)).toBeUndefined();
  expect(blockerOf(desk.picture, desk.picture.sizing.pools[0]).reason).toBe("RECOVERING");
  expect(resize(desk, 1).reason).toBe("RECOVERING");
  desk.decide(endRecovery);
  expect(scale(desk)).toBe(0);
});

test("a pool still grows", () => {
  const desk = Desk.withFarm([]);
  restore(desk);
  desk.pod("waiting", "1");
  expect(scale(desk)).toBe(1);
});

test("a drain from the backup gives way to a lease that came after it", () => {
  const desk = Desk.withFarm(["a"]);
  const drain = { node: "a", pool: "", allowPending: true, ref: "" };
  desk.decide((tx) => putClaims(tx, "owner", [{ name: "d", drain }]));
  desk.node("a", { spec: taintedFor("ann") });
  restore(desk);
  expect(desk.events().slice(1)).toEqual(["claim.expired owner/d", "claim.granted paddock/a"]);
  expect(mistaintedNodes(desk.picture)).toEqual([]);
});

test("another installation's node is neither adopted nor shrunk away", () => {
  const desk = Desk.withFarm(["a"]);
  const annotations = { "cluster.x-k8s.io/machine": "a", [TAINTED_BY]: "another" };
  desk.node("a", { metadata: { annotations }, spec: taintedFor("ann") });
  expect(resize(desk, 0).reason).toBe("NOT_ENOUGH_IDLE_NODES");
  restore(desk);
  expect(desk.events()).toEqual([]);
  expect(mistaintedNodes(desk.picture)).toEqual([]);
});
